//! Makes the URLs of the files under a base.

use oxiri::IriRef;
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
            folder: as_folder(&path),
            query,
            shown: as_folder(&safe_path),
        }
    }

    pub(super) fn origin(&self) -> String {
        origin_of(&self.folder)
    }

    pub(super) fn has_query(&self) -> bool {
        !self.query.is_empty()
    }

    pub(super) fn join(&self, name: &str, hash: Option<u64>) -> String {
        let name = utf8_percent_encode(name, ESCAPED_IN_NAME);
        let url = format!("{}{name}{}", self.folder, self.query);
        let joint = if self.query.is_empty() { '?' } else { '&' };
        match hash {
            Some(hash) => format!("{url}{joint}xxh3={hash:016x}"),
            None => url,
        }
    }

    pub(super) fn describe(&self) -> String {
        self.shown.clone()
    }
}

/// The scheme, the host and any port but the scheme's own.
pub(super) fn origin_of(url: &str) -> String {
    let url = IriRef::parse_unchecked(url);
    let scheme = url.scheme().unwrap_or_default();
    let host = url
        .authority()
        .and_then(|authority| authority.rsplit('@').next())
        .unwrap_or_default();
    let usual_port = if scheme.eq_ignore_ascii_case("https") {
        ":443"
    } else {
        ":80"
    };
    let host = host.strip_suffix(usual_port).unwrap_or(host);
    format!("{scheme}://{host}").to_ascii_lowercase()
}

/// Where a `Location` header leads. A user name and a password go along within their origin.
#[cfg(not(target_os = "unknown"))]
pub(super) fn redirected(url: &str, location: &str) -> Result<String> {
    let (path, query) = split_query(location);
    let location = utf8_percent_encode(&(path + &query), ESCAPED_IN_BASE).to_string();
    let base = oxiri::Iri::parse_unchecked(url);
    let next = base.resolve_unchecked(&IriRef::parse_unchecked(location));
    let login = base
        .authority()
        .and_then(|authority| authority.rsplit_once('@'));
    match (
        next.scheme().to_ascii_lowercase().as_str(),
        next.authority(),
        login,
    ) {
        ("http" | "https", Some(host), Some((login, _)))
            if !host.contains('@') && origin_of(&next) == origin_of(url) =>
        {
            Ok(next.replacen("://", &format!("://{login}@"), 1))
        }
        ("http" | "https", Some(_), _) => Ok(next.into_inner()),
        _ => Err(Error::refused(
            "the server redirects to something other than a web address; check the URL",
        )),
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

/// A URL up to the end of its path, and its query with the question mark. The fragment is dropped.
fn split_query(url: &str) -> (String, String) {
    let url = IriRef::parse_unchecked(url);
    let scheme = url
        .scheme()
        .map(|scheme| format!("{scheme}:"))
        .unwrap_or_default();
    let authority = url
        .authority()
        .map(|authority| format!("//{authority}"))
        .unwrap_or_default();
    let query = url
        .query()
        .map(|query| format!("?{query}"))
        .unwrap_or_default();
    (scheme + &authority + url.path(), query)
}

fn as_folder(path: &str) -> String {
    let escaped = utf8_percent_encode(path.trim_end_matches('/'), ESCAPED_IN_BASE);
    format!("{escaped}/")
}
