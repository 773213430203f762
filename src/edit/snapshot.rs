//! A canvas at one moment: writing it to a file, and what a restore finds.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, PoisonError};

use super::order::Ticket;
use super::save::{self, Save};
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::io::{Draft, real_place};

/// What was on a [`Canvas`](crate::Canvas) at one moment. It is made at once, and can be saved on another thread while the
/// game draws on.
#[derive(Clone)]
pub struct Snapshot {
    save: Save,
    ticket: Arc<Ticket>,
}

/// How a [`Canvas`](crate::Canvas) differs from the one whose changes it has taken over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Restored {
    /// The width and height of the canvas that was saved.
    pub saved_size: [u32; 2],
    /// How far the map's [origin](crate::Map::origin) has moved since, in pixels. What was drawn has moved with it.
    pub shift: [i64; 2],
    /// Whether the base map's tiles, or the fill, are not known to be the same. Another format or effort counts too.
    pub has_other_base: bool,
    /// Whether some of what was drawn lies off this map. It is not shown, and stays in later saves.
    pub has_overhang: bool,
}

impl Snapshot {
    pub(super) fn new(save: Save) -> Self {
        Self {
            save,
            ticket: Arc::new(Ticket::take()),
        }
    }

    /// The changes, for [`Canvas::restore_bytes`](crate::Canvas::restore_bytes).
    pub fn to_bytes(&self) -> Vec<u8> {
        self.save.to_bytes()
    }

    /// Writes the changes to one file, making its folder if need be. A crash or a power cut leaves the old file or the new.
    ///
    /// Of two saves to one path, the later snapshot stays, in whatever order they finish. So to go back to an earlier one,
    /// restore it and save the canvas.
    ///
    /// # Errors
    /// When the file cannot be written, or would be over 1 GiB.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = self.to_bytes();
        if bytes.len() as u64 > save::LARGEST {
            let message = "the changes take over 1 GiB; slice the canvas's map instead";
            return Err(Error::limit(message)).at(path.display());
        }
        let slot = self.ticket.last_saved_at(real_place(path)?);
        let mut last = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if *last > self.ticket.number && path.exists() {
            return Ok(());
        }
        Draft::write(path, |file| Ok(file.write_all(&bytes)?))?.publish_durably()?;
        *last = self.ticket.number;
        Ok(())
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("size", &self.save.sheet.size)
            .finish_non_exhaustive()
    }
}
