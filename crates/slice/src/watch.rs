//! Slices again after every save.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Sliced, Slicer};
use vastmap_core::base::error::{Error, ErrorKind, Result};
use vastmap_core::base::location::url_of;
use vastmap_core::base::sources::Sources;

/// After a failure that may pass by itself, such as another run's lock on the output.
const RETRY: Duration = Duration::from_secs(1);

/// The outcomes of slicing now, and after each save from then on. [`Slicer::watch`] makes it.
///
/// `next` blocks until there is one. After an error the map is as it was, and the watch goes on. It ends when the
/// slicer's [`cancel`](Slicer::cancel) flag is raised.
#[derive(Debug)]
#[must_use = "nothing is sliced until it is iterated"]
pub struct Watch {
    slicer: Slicer,
    input: PathBuf,
    output: PathBuf,
    /// What the last slice read, as it was before.
    read: Option<Sources>,
    /// The message of that slice's failure, if it may pass.
    passing: Option<String>,
}

impl Slicer {
    /// Slices as [`slice`](Self::slice) does, and again whenever the input or a file that it refers to is saved.
    ///
    /// ```no_run
    /// for outcome in vastmap::Slicer::new().watch("level.tmx", "assets/level")? {
    ///     match outcome {
    ///         Ok(sliced) => println!("{} tiles changed", sliced.tiles - sliced.unchanged),
    ///         Err(error) => eprintln!("{error}"),
    ///     }
    /// }
    /// # Ok::<(), vastmap::Error>(())
    /// ```
    ///
    /// # Errors
    /// When the options do not go together, or the input is a URL or the output itself.
    pub fn watch(&self, input: impl AsRef<Path>, output: impl AsRef<Path>) -> Result<Watch> {
        let input = input.as_ref();
        let output = output.as_ref();
        let layout = self.checked_layout(output)?;
        if url_of(input).is_some() {
            return Err(Error::usage("a URL cannot be watched; name a file on disk"));
        }
        if same_file::is_same_file(input, super::output::full_name(output, layout)).unwrap_or(false)
        {
            return Err(Error::usage(
                "a map that is watched cannot be its own output; name another",
            ));
        }
        Ok(Watch {
            slicer: self.clone(),
            input: input.to_owned(),
            output: output.to_owned(),
            read: None,
            passing: None,
        })
    }
}

impl Iterator for Watch {
    type Item = Result<Sliced>;

    fn next(&mut self) -> Option<Result<Sliced>> {
        let cancel = &self.slicer.cancel;
        loop {
            if let Some(read) = &self.read {
                read.wait_for_save(cancel, self.passing.as_ref().map(|_| RETRY));
            }
            if cancel.is_cancelled() {
                return None;
            }
            self.slicer
                .on_progress
                .iter()
                .for_each(|report| report(0.0));
            let read = self.read.insert(Sources::default());
            let error = match self.slicer.slice_noting(&self.input, &self.output, read) {
                Ok(sliced) => {
                    self.passing = None;
                    return Some(Ok(sliced));
                }
                Err(error) => error,
            };
            let passing = (error.is_passing() || error.kind() == ErrorKind::Replaced)
                .then(|| error.to_string());
            let is_repeated = passing.is_some() && passing == self.passing;
            self.passing = passing;
            let was_half_written = read.have_changed();
            if !(cancel.is_cancelled() || is_repeated || was_half_written) {
                return Some(Err(error));
            }
        }
    }
}
