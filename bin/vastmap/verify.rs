//! `vastmap verify`.

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::json;
use vastmap::{Error, ErrorKind, Fault, Result};

use crate::terminal::{open_map, print_lines};
use crate::values::{MAP_HELP, count, show_location};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = MAP_HELP)]
    map: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let map = open_map(&args.map)?;
    let found = map.verify()?;
    let name = show_location(&args.map);
    let tiles = if map.object_count() + map.prop_count() > 0 || map.has_solid() {
        format!("{} tiles and other parts", found.tiles)
    } else {
        count(found.tiles, "tile")
    };
    if args.json {
        let describe = |Fault { tile, error, .. }: &Fault| json!({"level": tile.level, "column": tile.column, "row": tile.row, "error": error.to_string()});
        let faults: Vec<_> = found.faults.iter().map(describe).collect();
        let report = json!({"ok": faults.is_empty(), "tiles": found.tiles, "stopped_early": found.stopped_early, "faults": faults});
        print_lines(&format!("{report:#}"));
    } else if found.faults.is_empty() {
        say!("{name}: {tiles}, all sound");
    } else {
        // One lost page of hashes is the fault of all its tiles.
        let mut said = HashSet::new();
        for message in found.faults.iter().map(|fault| fault.error.to_string()) {
            if said.insert(message.clone()) {
                say!("{message}");
            }
        }
    }
    if found.faults.is_empty() {
        return Ok(());
    }
    let rest = if found.stopped_early {
        ", and the rest was not checked"
    } else {
        ""
    };
    // Whoever has another tool's tiles may have nothing to slice them from.
    let remedy = if map.content_id().is_some() {
        "slice the map again"
    } else {
        "replace those files"
    };
    let message = format!(
        "{name}: {} of {tiles} failed{rest}; {remedy}",
        found.faults.len()
    );
    Err(Error::new(ErrorKind::Corrupt, message))
}
