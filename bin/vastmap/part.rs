//! `--part`: which of a level's pictures a command reads.

use std::path::Path;

use vastmap::{Error, ErrorKind, Map, Result};

use crate::terminal::open_map;
use crate::values::show_location;

pub const HELP: &str = "`ground` for the ground without its props, `solid` for the solid ground, or the name of a channel [default: the ground with its props]";

pub fn open(location: &Path, part: Option<&str>) -> Result<Map> {
    let map = open_map(location)?;
    match part {
        None => Ok(map.with_props()),
        Some("ground") => Ok(map),
        Some("solid") => Ok(map.solid()?.to_map()),
        Some(name) => map.channel(name).ok_or_else(|| {
            let mut parts = vec!["ground"];
            parts.extend(map.has_solid().then_some("solid"));
            parts.extend(map.channels().iter().map(String::as_str));
            let (location, parts) = (show_location(location), parts.join(", "));
            Error::new(
                ErrorKind::Usage,
                format!("{location}: it has no part '{name}'; choose from: {parts}"),
            )
        }),
    }
}
