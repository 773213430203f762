//! Makes the URLs of the files under a base.

use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode,
};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::location::{has_broken_password, without_password};

/// A base is a URL already, so only what no URL can hold is escaped in it.
const ESCAPED_IN_BASE: &AsciiSet = &CONTROLS.add(b' ');
const ESCAPED_IN_NAME: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub(super) struct Base {
    /// It ends in a slash.
    folder: String,
    /// Empty, or starting with its question mark.
    query: String,
    /// The folder without its password.
    shown: String,
}

impl Base {
    pub(super) fn new(url: &str) -> Self {
        let (path, query) = split_query(url);
        // The password goes first, since a `?` or `#` in it would be taken for the end of the path.
        let safe_url = without_password(url);
        let (safe_path, _) = split_query(&safe_url);
        Self {
            folder: as_folder(path),
            query: query.to_owned(),
            shown: as_folder(safe_path),
        }
    }

    /// The scheme, the host and the port.
    pub(super) fn origin(&self) -> String {
        let (scheme, rest) = self.folder.split_once("://").unwrap_or_default();
        let authority = rest.split('/').next().unwrap_or_default();
        let host = authority.rsplit('@').next().unwrap_or_default();
        format!("{scheme}://{host}").to_ascii_lowercase()
    }

    pub(super) fn join(&self, name: &str) -> String {
        let name = utf8_percent_encode(name, ESCAPED_IN_NAME);
        format!("{}{name}{}", self.folder, self.query)
    }

    pub(super) fn describe(&self) -> String {
        self.shown.clone()
    }
}

/// Takes the last path segment out of a URL. Returns the rest, and that segment as a file's name.
pub(super) fn split_name(url: &str) -> Result<(String, String)> {
    if has_broken_password(url) {
        return Err(bad_url().at(url));
    }
    let (path, query) = split_query(url);
    Ok(match path.rsplit_once('/') {
        Some((base, name)) if !base.ends_with('/') => {
            let name = percent_decode_str(name).decode_utf8_lossy();
            (format!("{base}{query}"), name.into_owned())
        }
        _ => (url.to_owned(), String::new()),
    })
}

pub(super) fn bad_url() -> Error {
    let message =
        "this is not a valid URL; check it, and percent-encode any `/`, `?` or `#` in a password";
    Error::new(ErrorKind::Refused, message)
}

fn split_query(url: &str) -> (&str, &str) {
    let url = url.split('#').next().unwrap_or_default();
    url.split_at(url.find('?').unwrap_or(url.len()))
}

fn as_folder(path: &str) -> String {
    let escaped = utf8_percent_encode(path.trim_end_matches('/'), ESCAPED_IN_BASE);
    format!("{escaped}/")
}
