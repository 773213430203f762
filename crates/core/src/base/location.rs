//! Paths and URLs as users give them.

use std::borrow::Cow;
use std::path::Path;

use oxiri::IriRef;

/// The location as a URL, if it is one. In a browser all are.
pub fn url_of(location: &Path) -> Option<&str> {
    let text = location.to_str()?;
    if cfg!(target_os = "unknown") {
        return Some(text);
    }
    let url = IriRef::parse_unchecked(text);
    let scheme = url.scheme().filter(|_| url.authority().is_some())?;
    let is_web = scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
    is_web.then_some(text)
}

/// A location that is fit for a message. A URL's user name goes too, since that is where tokens are put.
pub fn without_password(location: &str) -> Cow<'_, str> {
    let url = IriRef::parse_unchecked(location);
    let Some((scheme, authority)) = url.scheme().zip(url.authority()) else {
        return location.into();
    };
    // A broken password makes a bad URL, and the message about that must not show it either.
    let login_end = if has_broken_password(location) {
        location.find('@')
    } else {
        authority
            .rfind('@')
            .map(|end| scheme.len() + "://".len() + end)
    };
    match login_end {
        Some(end) => format!("{scheme}://***{}", &location[end..]).into(),
        None => location.into(),
    }
}

/// Whether a URL's password has a character that ends the host, so that its start is taken for a port.
pub(crate) fn has_broken_password(url: &str) -> bool {
    let parts = IriRef::parse_unchecked(url);
    let authority = parts.authority().unwrap_or_default();
    let after_address = authority.rsplit(']').next().unwrap_or_default();
    let port = after_address.split_once(':').map(|(_, port)| port);
    let has_bad_port = port.is_some_and(|port| port.parse::<u16>().is_err());
    has_bad_port && !authority.contains('@') && url.contains('@')
}

/// Whether a file's name has the extension of a picture format that the importer reads.
pub fn is_picture_name(name: &str) -> bool {
    const EXTENSIONS: [&str; 15] = [
        "png", "apng", "jpg", "jpeg", "jfif", "jpe", "tif", "tiff", "webp", "bmp", "tga", "gif",
        "qoi", "ase", "aseprite",
    ];
    has_extension(name, &EXTENSIONS)
}

/// In any letter case.
pub fn has_extension(name: &str, extensions: &[&str]) -> bool {
    let (_, own) = name.rsplit_once('.').unwrap_or_default();
    extensions
        .iter()
        .any(|known| own.eq_ignore_ascii_case(known))
}
