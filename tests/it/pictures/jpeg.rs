use vastmap::{ErrorKind, Image, Map, Slicer};

use super::read;
use crate::support::{difference, level, noise};

pub(super) fn encode(picture: &Image, is_progressive: bool) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut file, 90);
    encoder.set_progressive(is_progressive);
    let [width, height] = picture.size().map(|side| side as u16);
    encoder
        .encode(
            picture.pixels(),
            width,
            height,
            jpeg_encoder::ColorType::Rgba,
        )
        .unwrap();
    file
}

fn positions(file: &[u8], marker: u8) -> Vec<usize> {
    (0..file.len() - 1)
        .filter(|at| file[*at..][..2] == [0xFF, marker])
        .collect()
}

#[test]
fn a_jpeg_with_all_its_pixels_opens() {
    for is_progressive in [false, true] {
        let file = encode(&noise(40, 24, false, 1), is_progressive);
        let (expected, warnings) = read(&file).unwrap();
        assert!(warnings.is_empty());
        let end = file.len() - 2;
        let table = positions(&file, 0xC4)[0];
        for (flawed, is_warned_of) in [
            (file[..end].to_vec(), true),
            (file[..end + 1].to_vec(), true),
            ([&file[..table], b"\0junk", &file[table..]].concat(), true),
            ([&file[..end], &[0; 9], &file[end..]].concat(), false),
            ([&file, &b"a trailer"[..]].concat(), false),
        ] {
            let (picture, warnings) = read(&flawed).unwrap();
            assert!(picture == expected && warnings.len() == usize::from(is_warned_of));
        }
    }
}

#[test]
fn a_jpeg_that_lacks_any_pixel_is_an_error_however_it_ends() {
    for is_progressive in [false, true] {
        let file = encode(&noise(40, 24, false, 1), is_progressive);
        let scans = positions(&file, 0xDA);
        let spread = (scans[0]..file.len() - 3).step_by(37);
        for length in spread.chain(scans).chain(file.len() - 12..file.len() - 3) {
            for ending in [&[][..], &[0; 4000], &[0xFF, 0xD9]] {
                let place = format!("{length} of {}, and {}", file.len(), ending.len());
                match read(&[&file[..length], ending].concat()) {
                    Err(error) => assert_eq!(error.kind(), ErrorKind::Corrupt, "{place}"),
                    // Fewer scans and an end marker make a valid file.
                    Ok((_, warnings)) => assert!(
                        ending.len() == 2 && warnings.concat().contains("lacks its last scans"),
                        "{place}"
                    ),
                }
            }
        }
    }
}

#[test]
fn each_sampling_is_read_as_another_decoder_reads_it_on_any_number_of_threads() {
    use jpeg_encoder::SamplingFactor::{F_1_1, F_1_2, F_2_1, F_2_2};
    let folder = tempfile::tempdir().unwrap();
    for (sampling, [width, height]) in [F_1_1, F_2_1, F_2_2, F_1_2]
        .into_iter()
        .flat_map(|sampling| [[16, 1], [64, 32], [75, 49], [33, 18]].map(|size| (sampling, size)))
    {
        let picture = Image::from_fn(width, height, |x, y| {
            [3 * x as u8, 5 * y as u8, 250 - 2 * (x + y) as u8, 255]
        });
        let mut file = Vec::new();
        let mut encoder = jpeg_encoder::Encoder::new(&mut file, 95);
        encoder.set_sampling_factor(sampling);
        encoder
            .encode(
                picture.pixels(),
                width as u16,
                height as u16,
                jpeg_encoder::ColorType::Rgba,
            )
            .unwrap();
        let (alone, _) = read(&file).unwrap();
        assert!(
            difference(&alone, &Image::decode(&file).unwrap()) <= 4,
            "{sampling:?}, {width}×{height}"
        );

        std::fs::write(folder.path().join("a.jpg"), file).unwrap();
        let sliced = Slicer::new()
            .threads(4)
            .slice(folder.path().join("a.jpg"), folder.path().join("m"))
            .unwrap();
        assert!(level(&Map::open(sliced.path).unwrap(), 0) == alone);
    }
}
