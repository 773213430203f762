//! Requests that a page's worker makes. One costs the page's own thread more than all else that a tile needs.

use super::answer::Answer;
use super::request::Request;
use crate::base::error::Result;
use crate::base::host::{Fetch, host};
use crate::io::Caching;

/// `None` if the page has to make it: there is no worker, the request has failed, or its headers need guarding on a redirect.
pub(super) async fn get(request: &Request) -> Option<Result<Answer>> {
    let authorization = match &request.headers[..] {
        [] => None,
        [(name, value)] if name.eq_ignore_ascii_case("authorization") => Some(value.as_str()),
        _ => return None,
    };
    let range = request.range_header();
    let cache = match request.browser_caching() {
        None => "no-store",
        Some(Caching::Allow) => "default",
        Some(Caching::Revalidate) => "no-cache",
        Some(Caching::Reload) => "reload",
    };
    let fetch = Fetch {
        url: &request.url,
        range: range.as_deref(),
        authorization,
        cache,
        most: request.most,
        timeout: request.timeout,
    };
    let mut body = host()?.fetch(&fetch).await?;

    let (rest, length) = body.split_last_chunk()?;
    let (content, head) = rest.split_at_checked(
        rest.len()
            .checked_sub(u32::from_le_bytes(*length) as usize)?,
    )?;
    if head.is_empty() {
        return Some(Err(request.timed_out()));
    }
    let mut lines = str::from_utf8(head).ok()?.split('\n');
    let (status, reason) = (lines.next()?.parse().ok()?, lines.next()?);
    let header = |name: &str| {
        lines
            .clone()
            .find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(": ")?.to_owned()))
    };
    let answer = Answer::new(status, reason, header);
    body.truncate(content.len());
    Some(answer.with_body(body).check(request.range.is_some()))
}
