//! Reading and writing what the caller points to.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use vastmap::{Error, ErrorKind, Result};

use crate::error::misuse;

/// Far above any struct of any version: a larger `size` was never set.
const LARGEST_STRUCT: usize = 4096;

pub(crate) fn null(name: &str) -> Error {
    misuse(format!("`{name}` is null"))
}

/// Where a result goes. A function checks this before it does anything.
pub(crate) fn output<'a, T>(
    place: Option<&'a mut MaybeUninit<T>>,
    name: &str,
) -> Result<&'a mut MaybeUninit<T>> {
    place.ok_or_else(|| null(name))
}

pub(crate) unsafe fn text<'a>(start: *const c_char, name: &str) -> Result<&'a str> {
    if start.is_null() {
        return Err(null(name));
    }
    let text = unsafe { CStr::from_ptr(start) }.to_str();
    text.map_err(|_| misuse(format!("`{name}` is not UTF-8; convert it")))
}

/// A copy of the caller's array.
pub(crate) unsafe fn array<T: Copy>(start: *const T, length: usize, name: &str) -> Result<Vec<T>> {
    if start.is_null() {
        return Err(null(name));
    }
    let mut copy = Vec::new();
    copy.try_reserve_exact(length).map_err(|_| {
        Error::new(
            ErrorKind::Limit,
            format!("there is no memory for {length} elements of `{name}`; check that length"),
        )
    })?;
    copy.extend_from_slice(unsafe { std::slice::from_raw_parts(start, length) });
    Ok(copy)
}

/// A struct that begins with its size.
///
/// # Safety
/// It is `repr(C)`, its first field is a `usize`, and all zeros are a valid value.
pub(crate) unsafe trait Growable: Sized {
    /// Its size in the first release that had it. A struct that gains a field must state this.
    const FIRST_SIZE: usize = size_of::<Self>();
}

/// The caller's struct, with zeros for the fields that its version lacks.
pub(crate) unsafe fn read<T: Growable>(given: *const T, name: &str) -> Result<T> {
    let size = unsafe { stated_size(given, name) }?;
    if size > size_of::<T>() {
        let message =
            format!("`{name}` is from a newer vastmap.h than this library; update the library");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let mut value = MaybeUninit::<T>::zeroed();
    unsafe {
        given.cast::<u8>().copy_to(value.as_mut_ptr().cast(), size);
        Ok(value.assume_init())
    }
}

/// Fills the fields that both versions have, and leaves `size` as it is.
pub(crate) unsafe fn write<T: Growable>(place: *mut T, name: &str, value: T) -> Result<()> {
    let size = unsafe { stated_size(place, name) }?;
    let source = (&raw const value).cast::<u8>();
    unsafe {
        source.copy_to(place.cast(), size.min(size_of::<T>()));
        place.cast::<usize>().write(size);
    }
    Ok(())
}

/// Fills an array, whose first element states the size of each, as far as it has room. Returns how many values there are.
pub(crate) unsafe fn write_all<T: Growable>(
    array: *mut T,
    capacity: usize,
    name: &str,
    values: impl Iterator<Item = T>,
) -> Result<usize> {
    let stride = if capacity > 0 {
        unsafe { stated_size(array, name) }?
    } else {
        0
    };
    let mut count = 0;
    for value in values {
        if count < capacity {
            unsafe {
                let place = array.byte_add(count * stride);
                place.cast::<usize>().write(stride);
                write(place, name, value)?;
            }
        }
        count += 1;
    }
    Ok(count)
}

unsafe fn stated_size<T: Growable>(given: *const T, name: &str) -> Result<usize> {
    let size = *unsafe { given.cast::<usize>().as_ref() }.ok_or_else(|| null(name))?;
    if !(T::FIRST_SIZE..=LARGEST_STRUCT).contains(&size) {
        return Err(misuse(format!(
            "`{name}->size` is {size}; set it to the struct's sizeof"
        )));
    }
    Ok(size)
}

/// The value that a C enum's number stands for.
pub(crate) fn choice<T: Copy>(number: u32, kind: &str, choices: &[(u32, T)]) -> Result<T> {
    let found = choices.iter().find(|(known, _)| *known == number);
    found
        .map(|(_, value)| *value)
        .ok_or_else(|| misuse(format!("{number} is no {kind}")))
}
