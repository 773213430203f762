//! The formats that are known and not read, and how to convert each.

use crate::base::error::Error;
use crate::base::text::root_name;

const EXPORT: &str = "convert it to an ordinary PNG";
const MAGICK: &str = "convert it to PNG, as `magick INPUT out.png` does";
const RASTERISE: &str = "draw it as a PNG, as `rsvg-convert INPUT -o out.png` does";
const PMTILES: &str = "`pmtiles convert INPUT out.pmtiles` makes an archive that is";

/// Where the signature lies, its bytes, the format's name and the remedy.
#[rustfmt::skip]
const SIGNATURES: [(usize, &[u8], &str, &str); 17] = [
    (12, b"CgBI", "Apple's variant of PNG (CgBI), as Xcode writes it into an app", EXPORT),
    (0, b"8BPS", "a Photoshop file", "only `slice` takes one, as its input, so export it as a PNG"),
    (0, b"gimp xcf", "a GIMP file", "export it as OpenRaster (.ora) or PNG"),
    (0, b"DDS ", "a DDS texture", MAGICK),
    (0, b"\xABKTX", "a KTX texture", EXPORT),
    (0, b"PVR\x03", "a PVR texture", EXPORT),
    (44, b"PVR!", "a PVR texture", EXPORT),
    (0, b"CCZ", "a packed PVR texture (CCZ)", EXPORT),
    (0, b"PKM ", "an ETC texture (PKM)", EXPORT),
    (0, b"\x13\xAB\xA1\x5C", "an ASTC texture", EXPORT),
    (4, b"ftypavi", "an AVIF picture", MAGICK),
    (4, b"ftyphei", "a HEIC picture", MAGICK),
    (4, b"JXL ", "a JPEG XL picture", MAGICK),
    (0, b"\xFF\x0A", "a JPEG XL picture", MAGICK),
    (4, b"jP  ", "a JPEG 2000 picture", MAGICK),
    (0, b"\x76\x2F\x31\x01", "an OpenEXR picture", MAGICK),
    (0, b"SQLite format 3\0", "an MBTiles or other SQLite database", PMTILES),
];

/// The refusal of a file that begins with `start`, if it is of such a format.
pub fn other_format(start: &[u8]) -> Option<Error> {
    // Any picture's header may hold one of the later signatures by chance.
    let known = if super::TileFormat::sniff(start).is_some() {
        &SIGNATURES[..1]
    } else {
        &SIGNATURES
    };
    let found = known.iter().find(|(position, signature, ..)| {
        start
            .get(*position..)
            .is_some_and(|rest| rest.starts_with(signature))
    });
    let (name, remedy) = match found {
        Some(&(_, _, name, remedy)) => (name, remedy),
        None if root_name(start)? == "svg" => ("an SVG drawing", RASTERISE),
        None => return None,
    };
    Some(Error::unsupported(format!(
        "this is {name}, which is not read; {remedy}"
    )))
}
