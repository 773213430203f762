use std::collections::BTreeMap;

use tempfile::tempdir;
use vastmap::Image;
use vastmap::atlas::Atlas;

use super::visible;
use crate::support::{corpus, files};

#[test]
#[ignore = "needs the corpus"]
fn every_corpus_atlas_opens_and_unpacks() {
    let (index, folder) = (
        std::fs::read_to_string(corpus("atlases/index.tsv")).unwrap(),
        tempdir().unwrap(),
    );
    for row in index
        .lines()
        .skip(1)
        .map(|line| line.split('\t').collect::<Vec<_>>())
    {
        let atlas = Atlas::open(corpus(&format!("atlases/{}/{}", row[0], row[1]))).unwrap();
        let rotated = atlas
            .frames()
            .iter()
            .filter(|frame| frame.rotation() != Default::default())
            .count();
        atlas.unpack(folder.path().join(row[0])).unwrap();
        let counts = [
            atlas.frames().len(),
            rotated,
            files(&folder.path().join(row[0])).len(),
        ];
        assert_eq!(
            counts.map(|count| count.to_string()),
            [row[3], row[4], row[3]],
            "{}",
            row[0]
        );
    }
    assert_eq!(index.lines().count(), 23);

    let pictures = |folder: &std::path::Path| -> BTreeMap<_, _> {
        files(folder)
            .into_iter()
            .map(|(name, bytes)| (name, visible(&Image::decode(&bytes).unwrap())))
            .collect()
    };
    let unpacked = |name: &str| pictures(&folder.path().join(name));
    assert_eq!(
        unpacked("xx2d-space-shooter"),
        pictures(&corpus("atlases/xx2d-space-shooter/originals"))
    );
    assert_eq!(unpacked("untp-v1"), unpacked("untp-v2"));
    assert_eq!(
        unpacked("flame-old-multipage"),
        unpacked("flame-new-multipage")
    );
}
