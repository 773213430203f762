//! The game's own read callback, as a transport.

use std::ffi::{CString, c_char, c_void};
use std::ops::Range;

use vastmap::{Error, ErrorKind, Result, Transport};

use crate::error::{Code, kind_of, misuse};
use crate::pointers::{Growable, null};

/// A whole file is asked for as a range far past its end, so the buffer starts at this and doubles.
const FIRST_READ: u64 = 256 << 10;

/// Reads from a pak file, an APK or an engine's asset system.
#[repr(C)]
pub struct Reader {
    size: usize,
    /// Passed to both callbacks.
    user: *mut c_void,
    /// Reads `capacity` bytes at `offset` of the file `name` into `buffer`, fewer only where the file ends, and sets
    /// `length`. It is called from many threads at once. Returns VASTMAP_OK, VASTMAP_NOT_FOUND when there is no such
    /// file, VASTMAP_UNAVAILABLE to be asked again later, or another code to give the tile up.
    read: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            name: *const c_char,
            offset: u64,
            buffer: *mut c_void,
            capacity: usize,
            length: *mut usize,
        ) -> i32,
    >,
    /// Optional. Called once, from any thread, when nothing will be read any more: also when the map did not open.
    close: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

unsafe impl Growable for Reader {}

pub(crate) struct Source(pub(crate) Reader);

// The header asks for callbacks that any thread may call.
unsafe impl Send for Source {}
unsafe impl Sync for Source {}

impl Source {
    pub(crate) fn check(&self) -> Result<()> {
        self.0.read.map(drop).ok_or_else(|| null("reader->read"))
    }

    /// Returns how much was filled.
    fn fill(&self, name: &CString, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let read = self.0.read.ok_or_else(|| null("reader->read"))?;
        let mut length = 0;
        let start = buffer.as_mut_ptr().cast();
        let code = unsafe {
            read(
                self.0.user,
                name.as_ptr(),
                offset,
                start,
                buffer.len(),
                &raw mut length,
            )
        };
        if code == Code::NotFound as i32 {
            return Err(Error::new(
                ErrorKind::NotFound,
                "the game's reader has no such file",
            ));
        }
        if code != Code::Ok as i32 {
            return Err(Error::new(
                kind_of(code),
                format!("the game's reader failed with code {code}"),
            ));
        }
        if length > buffer.len() {
            return Err(misuse(
                "the game's reader set a `length` above the `capacity`",
            ));
        }
        Ok(length)
    }
}

impl Transport for Source {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let name = CString::new(name)
            .map_err(|_| Error::new(ErrorKind::NotFound, "no file has a NUL in its name"))?;
        let mut bytes = Vec::new();
        let mut offset = range.start;
        while offset < range.end {
            let filled = bytes.len();
            let capacity = (range.end - offset).min(FIRST_READ.max(filled as u64)) as usize;
            bytes.resize(filled + capacity, 0);
            let length = self.fill(&name, offset, &mut bytes[filled..])?;
            bytes.truncate(filled + length);
            if length < capacity {
                break;
            }
            offset += length as u64;
        }
        bytes.shrink_to_fit();
        Ok(bytes)
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        if let Some(close) = self.0.close {
            unsafe { close(self.0.user) };
        }
    }
}
