//! Finds and reads the picture of an atlas's page.

use std::path::Path;

use vastmap_core::base::error::{ErrorKind, Result};
use vastmap_core::base::image::Image;
use vastmap_core::io::Store;

use crate::decode;

pub(super) const MOST_FILE_BYTES: u64 = 1 << 30;
/// Those that a page is looked for under, where it goes by its metadata's name.
const EXTENSIONS: [&str; 3] = ["png", "webp", "jpg"];

/// Where one page may be.
pub(super) struct Search<'a> {
    pub(super) store: &'a Store,
    /// The metadata file that describes the page, and the name that it gives.
    pub(super) metadata: &'a str,
    pub(super) named: &'a str,
    /// Whether that file has no other page.
    pub(super) is_alone: bool,
}

pub(super) struct Found {
    /// Set if it is not the file that the metadata names.
    pub(super) other_name: Option<String>,
    pub(super) image: Image,
}

impl Search<'_> {
    /// Tools record the name that the picture had when it was packed, and it is often renamed with its metadata since.
    pub(super) async fn find(&self, warnings: &mut Vec<String>) -> Result<Found> {
        let place = self.store.describe(self.metadata);
        let named = self.named;
        let failure = match self.read_named(warnings).await {
            Ok(image) => {
                if let Some(rival) = self.rival_of(&image).await {
                    warnings.push(format!(
                        "{place}: the page is {named}, as it says, but {rival} beside it is another picture; \
                         if the sprites are wrong, give that with --page"
                    ));
                }
                return Ok(Found {
                    other_name: None,
                    image,
                });
            }
            Err(failure) => failure,
        };
        let problem = match failure.kind() {
            ErrorKind::Unsupported => "is in a format that is not read",
            _ if is_absence(&failure) => "is not there",
            _ => return Err(failure),
        };
        for name in self.namesakes() {
            match read_beside(self.store, &name, warnings).await {
                Err(error) if is_absence(&error) => {}
                result => {
                    warnings.push(format!(
                        "{place}: its page {named} {problem}, so {name} is used"
                    ));
                    return Ok(Found {
                        other_name: Some(name),
                        image: result?,
                    });
                }
            }
        }
        if is_absence(&failure) && self.leads_up() {
            let remedy = format!(
                "; {named} lies outside the atlas's folder, and is read only if you give it with --page"
            );
            return Err(failure.followed_by(&remedy));
        }
        if is_absence(&failure) {
            return Err(failure.followed_by(", or give the picture with --page"));
        }
        Err(failure)
    }

    /// Looks in and under the metadata's folder only. Tools record the artist's absolute path.
    async fn read_named(&self, warnings: &mut Vec<String>) -> Result<Image> {
        let relative = self.named.replace('\\', "/");
        let base = base_name(self.named);
        let stays_inside =
            !relative.contains(':') && relative.split('/').all(|part| !matches!(part, "" | ".."));
        if stays_inside && relative != base {
            match read_beside(self.store, &relative, warnings).await {
                Err(error) if is_absence(&error) => {}
                result => return result,
            }
        }
        let image = read_beside(self.store, base, warnings).await?;
        if self.leads_up() {
            warnings.push(format!(
                "{}: its page {} lies outside its folder, so the {base} beside it is used; \
                 if the sprites are wrong, give the page with --page",
                self.store.describe(self.metadata),
                self.named
            ));
        }
        Ok(image)
    }

    fn leads_up(&self) -> bool {
        self.named.split(['/', '\\']).next() == Some("..")
    }

    /// Another picture under the metadata's own name.
    async fn rival_of(&self, image: &Image) -> Option<String> {
        if stem(base_name(self.named)).eq_ignore_ascii_case(stem(self.metadata)) {
            return None;
        }
        for name in self.namesakes() {
            if let Ok(rival) = read_beside(self.store, &name, &mut Vec::new()).await {
                return (rival != *image).then_some(name);
            }
        }
        None
    }

    fn namesakes(&self) -> Vec<String> {
        let names = EXTENSIONS.map(|extension| format!("{}.{extension}", stem(self.metadata)));
        let is_other =
            |name: &String| self.is_alone && !name.eq_ignore_ascii_case(base_name(self.named));
        names.into_iter().filter(is_other).collect()
    }
}

/// Reads a picture at a path or URL that the user gave.
pub(super) async fn read_given(location: &Path, warnings: &mut Vec<String>) -> Result<Found> {
    let (store, name) = Store::around(location)?;
    Ok(Found {
        image: read(&store, &name, warnings).await?,
        other_name: Some(name),
    })
}

pub(super) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\', ':']).next().unwrap_or(path)
}

/// A name without its extension, or without both of those that Unity needs in `hero.atlas.txt`.
pub(super) fn stem(name: &str) -> &str {
    let (stem, _) = name.rsplit_once('.').unwrap_or((name, ""));
    stem.strip_suffix(".atlas").unwrap_or(stem)
}

/// S3 refuses a file that it does not have.
fn is_absence(error: &vastmap_core::Error) -> bool {
    error.kind() == ErrorKind::NotFound || error.is_doubtful()
}

/// In any letter case, since the path may have been recorded on Windows.
async fn read_beside(store: &Store, path: &str, warnings: &mut Vec<String>) -> Result<Image> {
    let mut steps: Vec<String> = Vec::new();
    for step in path.split('/') {
        let names = store.list(&steps.join("/")).unwrap_or_default();
        let similar = names
            .into_iter()
            .filter(|name| name.to_lowercase() == step.to_lowercase());
        let best = similar.min_by_key(|name| (name != step, name.clone()));
        steps.push(best.unwrap_or_else(|| step.to_owned()));
    }
    read(store, &steps.join("/"), warnings).await
}

async fn read(store: &Store, name: &str, warnings: &mut Vec<String>) -> Result<Image> {
    let bytes = store.file(name, MOST_FILE_BYTES).await?;
    decode::page(bytes, store.describe(name), warnings)
}
