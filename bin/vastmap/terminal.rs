//! What the command prints. The standard macros panic when their stream is closed or full.
//!
//! Names come from strangers' files, so every line is escaped here, and no message need think of that.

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
    if let Err(error) = writeln!(io::stdout(), "{}", escaped(line))
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        complain!("error: stdout: {}", vastmap::Error::from(error));
        std::process::exit(1);
    }
}

/// If stderr fails there is nowhere to say so, and the exit status still tells how the work went.
pub fn print_remark(line: Arguments<'_>) {
    let _ = writeln!(io::stderr(), "{}", escaped(line));
}

/// For a result whose line breaks are our own: indented JSON, a script.
pub fn print_lines(text: &str) {
    for line in text.lines() {
        print_result(format_args!("{line}"));
    }
}

/// The escapes are JSON's, so a line of JSON keeps its meaning.
fn escaped(line: Arguments<'_>) -> String {
    let mut text = String::new();
    for letter in line.to_string().chars() {
        let breaks_or_reorders =
            matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if letter.is_control() || breaks_or_reorders {
            text += &format!("\\u{:04x}", u32::from(letter));
        } else {
            text.push(letter);
        }
    }
    text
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
