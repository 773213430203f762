//! Decodes on another thread, a few pieces ahead of the reader.

use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender, unbounded};

use vastmap_core::base::error::{At, Error, Result, contain};

/// How many pieces exist at once: the reader's, and those that are decoded meanwhile.
pub(crate) const PIECES: usize = 3;

/// Overwrites a piece with the next one. It may be called a few times past the last.
pub type Fill<T> = Box<dyn FnMut(&mut T) -> Result<()>>;

struct Ahead<T> {
    used: Sender<T>,
    filled: Receiver<Result<T>>,
    /// After the channels, whose closing ends the thread.
    _thread: Joined,
}

struct Joined(Option<JoinHandle<()>>);

/// Returns what `open` does, with the work on a thread of its own if that is wanted.
pub fn start<T: Default + Send + 'static>(
    has_own_thread: bool,
    open: impl FnOnce() -> Result<Fill<T>> + Send + 'static,
) -> Result<Fill<T>> {
    if !has_own_thread {
        return open();
    }
    let (used, to_fill) = unbounded();
    let (done, filled) = unbounded();
    let work = move || {
        let outcome = contain("the decoder", || {
            let mut fill = open()?;
            let fresh = std::iter::repeat_with(T::default).take(PIECES - 1);
            for mut piece in fresh.chain(to_fill) {
                fill(&mut piece)?;
                if done.send(Ok(piece)).is_err() {
                    break;
                }
            }
            Ok(())
        });
        if let Err(error) = outcome {
            let _ = done.send(Err(error));
        }
    };
    let builder = thread::Builder::new().name("vastmap decoder".into());
    let thread = builder.spawn(work).at("starting a thread")?;
    let ahead = Ahead {
        used,
        filled,
        _thread: Joined(Some(thread)),
    };
    Ok(Box::new(move |piece| ahead.exchange(piece)))
}

impl<T: Default> Ahead<T> {
    fn exchange(&self, piece: &mut T) -> Result<()> {
        let _ = self.used.send(std::mem::take(piece));
        let next = self.filled.recv();
        *piece = next.map_err(|_| Error::usage("the picture is read after it has failed"))??;
        Ok(())
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        let _ = self.0.take().map(JoinHandle::join);
    }
}
