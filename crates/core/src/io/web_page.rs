//! Tells a web page from the files that we ask a server for, some of which are XML.

use crate::base::chunk::LAYOUTS;
use crate::base::error::Result;
use crate::base::text::root_name;

/// A page may leave out its doctype, and a development server may put a script before all else.
const FIRST_TAGS: [&str; 11] = [
    "html", "head", "meta", "title", "link", "style", "script", "body", "div", "h1", "p",
];

/// Whether `bytes` are a web page, or the start of one.
pub(super) async fn is_web_page(bytes: &[u8]) -> Result<bool> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if !text.trim_ascii_start().starts_with(b"<") {
        return Ok(false);
    }
    LAYOUTS
        .call(|| Ok(root_name(bytes).is_some_and(|name| FIRST_TAGS.contains(&name.as_str()))))
        .await
}
