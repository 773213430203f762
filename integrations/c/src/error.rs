//! Codes and messages, and the guard that every call runs in.

use std::cell::RefCell;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use vastmap::{Error, ErrorKind, Result};

const MESSAGE_BYTES: usize = 2048;

thread_local! {
    // A plain array has no destructor, which could run after the library is unloaded.
    static MESSAGE: RefCell<[u8; MESSAGE_BYTES]> = const { RefCell::new([0; MESSAGE_BYTES]) };
}

/// How a call ended. A later version may add codes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Code {
    /// It worked.
    #[default]
    Ok = 0,
    /// An argument is wrong: change the call.
    Usage = 1,
    /// A file or tile does not exist.
    NotFound = 2,
    /// The data is damaged or cut short.
    Corrupt = 3,
    /// The data may be sound, but vastmap does not read its kind.
    Unsupported = 4,
    /// The work needs more memory than it is allowed.
    Limit = 5,
    /// Access was denied, or a save carries another canvas's name.
    Refused = 6,
    /// A disk or network failed, or is busy. The same call may work later.
    Unavailable = 7,
    /// A fault in vastmap. Destroy the handle, and please report it.
    Internal = 8,
    /// Another version of the map has taken the place of the one that is open: open it again.
    Replaced = 9,
}

const KINDS: [(Code, ErrorKind); 8] = [
    (Code::Usage, ErrorKind::Usage),
    (Code::NotFound, ErrorKind::NotFound),
    (Code::Corrupt, ErrorKind::Corrupt),
    (Code::Unsupported, ErrorKind::Unsupported),
    (Code::Limit, ErrorKind::Limit),
    (Code::Refused, ErrorKind::Refused),
    (Code::Unavailable, ErrorKind::Unavailable),
    (Code::Replaced, ErrorKind::Replaced),
];

impl Code {
    pub(crate) fn of(error: &Error) -> Self {
        let found = KINDS.iter().find(|(_, kind)| *kind == error.kind());
        found.map_or(Self::Unavailable, |(code, _)| *code)
    }
}

/// The kind of a code that a callback returned.
pub(crate) fn kind_of(number: i32) -> ErrorKind {
    let found = KINDS.iter().find(|(code, _)| *code as i32 == number);
    found.map_or(ErrorKind::Usage, |(_, kind)| *kind)
}

pub(crate) fn misuse(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, message)
}

/// Runs a function's body, and turns its failure or its panic into a code and a message.
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> Code {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => Code::Ok,
        Ok(Err(error)) => {
            remember(&error.to_string());
            Code::of(&error)
        }
        Err(_) => {
            remember("vastmap has panicked; please report what it wrote to standard error");
            Code::Internal
        }
    }
}

fn remember(message: &str) {
    let length = message.floor_char_boundary(MESSAGE_BYTES - 1);
    MESSAGE.with_borrow_mut(|buffer| {
        buffer[..length].copy_from_slice(&message.as_bytes()[..length]);
        buffer[length] = 0;
    });
}

/// The file, the cause and the remedy of this thread's last failure, or "". The next failure overwrites it.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_error_message() -> *const c_char {
    MESSAGE.with(|buffer| buffer.as_ptr().cast_const().cast())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message() -> String {
        let text = unsafe { std::ffi::CStr::from_ptr(vastmap_error_message()) };
        text.to_str().unwrap().to_owned()
    }

    #[test]
    fn a_panic_becomes_a_code() {
        assert_eq!(guard(|| panic!("on purpose")), Code::Internal);
        assert!(message().contains("panicked"));
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        assert_eq!(guard(|| Err(misuse("é".repeat(5000)))), Code::Usage);
        assert_eq!(message(), "é".repeat(1023));
    }
}
