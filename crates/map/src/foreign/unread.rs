//! Other tools' tile sets that are known and not read: Zoomify and IIIF.

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::open::small_file;
use vastmap_core::base::error::Error;
use vastmap_core::base::text;

/// What tells an IIIF image's `info.json` from other JSON.
#[derive(Deserialize)]
#[expect(dead_code, reason = "the keys need only be there")]
struct Iiif {
    #[serde(rename = "@context")]
    context: IgnoredAny,
    width: u64,
}

/// The refusal of such a set's folder or description.
pub fn refusal(path: &Path) -> Option<Error> {
    let descriptions = [
        path.to_owned(),
        path.join("ImageProperties.xml"),
        path.join("info.json"),
    ];
    descriptions.into_iter().find_map(|file| {
        let layout = layout_of(&small_file(&file)?)?;
        let file = file.display();
        let message = format!(
            "this is {layout} tile set, which is not read; slice the picture that it was cut from, \
             or join its tiles with `dezoomify-rs --largest {file} out.png`"
        );
        Some(Error::unsupported(message).at(path.display()))
    })
}

fn layout_of(description: &[u8]) -> Option<&'static str> {
    let text = text::decode(description).ok()?;
    if text::root_name(text.as_bytes()).is_some_and(|root| root == "image_properties") {
        return Some("a Zoomify");
    }
    serde_json::from_str::<Iiif>(&text).ok().map(|_| "an IIIF")
}
