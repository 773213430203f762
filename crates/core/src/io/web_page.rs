//! Tells a web page from the files that we ask a server for, some of which are XML.

/// A page may leave out its doctype, and a development server may put a script before all else.
const FIRST_TAGS: [&str; 12] = [
    "!doctype html",
    "html",
    "head",
    "meta",
    "title",
    "link",
    "style",
    "script",
    "body",
    "div",
    "h1",
    "p",
];

/// Whether `bytes` are a web page, or the start of one.
pub(super) fn is_web_page(bytes: &[u8]) -> bool {
    let Some(text) = bytes.utf8_chunks().next() else {
        return false;
    };
    let Some(tag) = without_preamble(text.valid()).strip_prefix('<') else {
        return false;
    };
    FIRST_TAGS.iter().any(|name| has_name(tag, name))
}

/// The text after its byte-order mark and its first comments.
fn without_preamble(text: &str) -> &str {
    let mut rest = text.trim_start_matches('\u{feff}').trim_start();
    while let Some(comment) = rest.strip_prefix("<!--") {
        let (_, after) = comment.split_once("-->").unwrap_or_default();
        rest = after.trim_start();
    }
    rest
}

fn has_name(tag: &str, name: &str) -> bool {
    tag.split_at_checked(name.len())
        .is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(name) && !rest.starts_with(char::is_alphanumeric)
        })
}
