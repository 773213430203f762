//! Picture formats that are known and not read, so that a message can name them.

/// Where each signature stands, and what to call the format.
const SIGNATURES: [(usize, &[u8], &str); 17] = [
    (
        12,
        b"CgBI",
        "Apple's variant of PNG (CgBI), as Xcode writes it into an app",
    ),
    (0, b"8BPS", "a Photoshop file"),
    (0, b"gimp xcf", "a GIMP file"),
    (0, b"DDS ", "a DDS texture"),
    (0, b"\xABKTX", "a KTX texture"),
    (0, b"PVR\x03", "a PVR texture"),
    (44, b"PVR!", "a PVR texture"),
    (0, b"CCZ", "a packed PVR texture (CCZ)"),
    (0, b"PKM ", "an ETC texture (PKM)"),
    (0, b"\x13\xAB\xA1\x5C", "an ASTC texture"),
    (4, b"ftypavi", "an AVIF picture"),
    (4, b"ftyphei", "a HEIC picture"),
    (4, b"JXL ", "a JPEG XL picture"),
    (0, b"\xFF\x0A", "a JPEG XL picture"),
    (4, b"jP  ", "a JPEG 2000 picture"),
    (0, b"\x76\x2F\x31\x01", "an OpenEXR picture"),
    (0, b"<svg", "an SVG drawing"),
];

pub fn other_format(start: &[u8]) -> Option<&'static str> {
    // Any picture's header may hold one of the later signatures by chance.
    let known = if super::TileFormat::sniff(start).is_some() {
        &SIGNATURES[..1]
    } else {
        &SIGNATURES
    };
    let found = known.iter().find(|(position, signature, _)| {
        start
            .get(*position..)
            .is_some_and(|rest| rest.starts_with(signature))
    });
    found.map(|(_, _, name)| *name)
}
