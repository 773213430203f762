//! What the command prints. The standard macros panic when their stream is closed or full.

use std::fmt::Arguments;
use std::io::{self, Write};
use std::path::Path;

use vastmap::{Cancel, Error, ErrorKind, Map, Result};

use crate::atlas::files::is_atlas;

/// Prints a line of the result.
macro_rules! say {
    ($($text:tt)*) => { $crate::terminal::print_result(format_args!($($text)*)) };
}

/// Prints a warning, an error or a note on progress.
macro_rules! complain {
    ($($text:tt)*) => { $crate::terminal::print_remark(format_args!($($text)*)) };
}

/// A reader that has gone away, as `head` does, is no reason to fail; a full disk is.
pub fn print_result(line: Arguments<'_>) {
    if let Err(error) = writeln!(io::stdout(), "{line}")
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        complain!("error: stdout: {}", vastmap::Error::from(error));
        std::process::exit(1);
    }
}

/// If stderr fails there is nowhere to say so, and the exit status still tells how the work went.
pub fn print_remark(line: Arguments<'_>) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn warn_of(warnings: &[String]) {
    for warning in warnings {
        complain!("warning: {warning}");
    }
}

/// Opens a map and prints its warnings.
pub fn open_map(location: &Path) -> Result<Map> {
    let map = Map::open(location).inspect(|map| warn_of(map.warnings()));
    if map.is_err() && is_atlas(location) {
        let message = format!(
            "{}: this is a sprite atlas, not a map; use `vastmap atlas info`",
            location.display()
        );
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    map
}

/// Lets Ctrl-C end the work tidily. A second one does not wait for a decoder that is in the middle of a whole picture.
pub fn cancel_on_ctrl_c() -> Cancel {
    let cancel = Cancel::new();
    let flag = cancel.clone();
    let _ = ctrlc::set_handler(move || {
        if flag.is_cancelled() {
            std::process::exit(1);
        }
        flag.cancel();
    });
    cancel
}
