//! The one error type.

use std::any::Any;
use std::fmt::{self, Display};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use super::location::without_password;

/// A result whose error is vastmap's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A source that asks to be left alone for longer is asked again after this.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// What went wrong, grouped by what can be done about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options or arguments do not go together: change the call.
    Usage,
    /// A file or tile does not exist.
    NotFound,
    /// The data is damaged or cut short: replace it.
    Corrupt,
    /// The data may be sound, but vastmap does not read its kind: convert it.
    Unsupported,
    /// The work needs more memory or room than it is allowed: raise the limit.
    Limit,
    /// Access was denied, or going on would destroy something.
    Refused,
    /// A disk or network failed, or is busy. The same call may work later, so the streamer retries it.
    Unavailable,
    /// The work was cancelled.
    Cancelled,
    /// Another version of the map has taken the place of the one that is open: open it again.
    Replaced,
}

/// A failure. Its message names the file, the cause and, where there is one, the remedy.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    retry_after: Option<Duration>,
    doubtful: bool,
    hidden: bool,
    source: Option<Source>,
}

/// It is only ever read, so a panic cannot leave it half changed.
type Source = Arc<AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>>;

impl Error {
    /// Makes an error, for a `TileSource` or [`Transport`](crate::Transport) to return.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            retry_after: None,
            doubtful: false,
            hidden: false,
            source: None,
        }
    }

    /// Asks the streamer to leave the map alone for `delay` before it tries again.
    #[must_use]
    pub fn with_retry_after(mut self, delay: Duration) -> Self {
        self.retry_after = Some(delay);
        self
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the same call may work later.
    pub fn is_passing(&self) -> bool {
        matches!(self.kind, ErrorKind::Unavailable | ErrorKind::Cancelled)
    }

    /// Whether the source asked to be left alone for a while.
    #[cfg(all(feature = "http", not(target_os = "unknown")))]
    pub(crate) fn asks_for_pause(&self) -> bool {
        self.retry_after.is_some()
    }

    #[doc(hidden)]
    pub fn message(&self) -> &str {
        &self.message
    }

    /// How long to leave the source alone.
    #[doc(hidden)]
    pub fn pause(&self) -> Duration {
        self.retry_after.unwrap_or_default().min(LONGEST_PAUSE)
    }

    /// Marks a lasting kind of failure as one that a server may also give for a while: a 403, a maintenance page.
    #[doc(hidden)]
    pub fn doubted(mut self) -> Self {
        self.doubtful = true;
        self
    }

    #[doc(hidden)]
    pub fn is_doubtful(&self) -> bool {
        self.doubtful
    }

    /// Marks an answer that a page was not allowed to read. The server's settings may be the cause, or an error page that lacks them.
    #[doc(hidden)]
    pub fn hidden(mut self) -> Self {
        self.hidden = true;
        self.doubted()
    }

    #[doc(hidden)]
    pub fn is_hidden(&self) -> bool {
        self.hidden
    }

    #[doc(hidden)]
    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    #[doc(hidden)]
    pub fn corrupt(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Corrupt, message)
    }

    #[doc(hidden)]
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    #[doc(hidden)]
    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    #[doc(hidden)]
    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    #[doc(hidden)]
    pub fn replaced() -> Self {
        Self::new(
            ErrorKind::Replaced,
            "the map was replaced while it was open; open it again",
        )
    }

    /// Our own complaint about a file of the given format.
    #[doc(hidden)]
    pub fn damaged(format: &str, cause: &str) -> Self {
        Self::corrupt(format!(
            "the {format} is damaged or cut short ({cause}); copy or export it again"
        ))
    }

    /// A decoder's complaint. Some decoders print their own data structures, and those stay out of the message.
    #[doc(hidden)]
    pub fn damaged_by(format: &str, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        let text = cause.to_string();
        let text = text
            .trim()
            .trim_matches('"')
            .trim_start_matches("[strict-mode]: ");
        let error = if is_prose(text) {
            Self::damaged(format, text)
        } else {
            Self::corrupt(format!(
                "the {format} is damaged or cut short; copy or export it again"
            ))
        };
        error.caused_by(cause)
    }

    /// Keeps the error that lies behind this one.
    #[doc(hidden)]
    pub fn caused_by(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.source = Some(Arc::new(AssertUnwindSafe(Box::new(cause))));
        self
    }

    /// Adds to the end of the message.
    #[doc(hidden)]
    pub fn followed_by(mut self, text: &str) -> Self {
        self.message.push_str(text);
        self
    }

    /// Puts the name of the file or tile in front of the message.
    #[doc(hidden)]
    pub fn at(mut self, place: impl Display) -> Self {
        let place = place.to_string();
        self.message = format!("{}: {}", without_password(&place), self.message);
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let source: &(dyn std::error::Error + 'static) = &*self.source.as_ref()?.0;
        Some(source)
    }
}

/// Whether a text is free of the marks of a debug value: braces, quotes, and names like `UnexpectedEof` or `Some(1)`.
fn is_prose(text: &str) -> bool {
    let has_name = text.as_bytes().windows(3).any(|letters| match *letters {
        [first, b'(', _] => first.is_ascii_alphanumeric(),
        [first, second, third] => {
            first.is_ascii_lowercase() && second.is_ascii_uppercase() && third.is_ascii_lowercase()
        }
        _ => false,
    });
    !has_name && !text.is_empty() && !text.contains(['{', '[', '"', '\n']) && !text.contains("::")
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind as Io;
        let (kind, remedy) = match error.kind() {
            Io::NotFound | Io::NotADirectory => (ErrorKind::NotFound, "; check the path"),
            Io::PermissionDenied | Io::ReadOnlyFilesystem => {
                (ErrorKind::Refused, "; check the permissions")
            }
            Io::AlreadyExists => (
                ErrorKind::Refused,
                "; a file is where a folder must go, so choose another name",
            ),
            Io::IsADirectory => (ErrorKind::Refused, "; name a file"),
            Io::StorageFull | Io::QuotaExceeded | Io::FileTooLarge => {
                (ErrorKind::Limit, "; free some disk space")
            }
            Io::UnexpectedEof | Io::InvalidData => (ErrorKind::Corrupt, "; copy the file again"),
            Io::Unsupported => (ErrorKind::Unsupported, ""),
            _ => (ErrorKind::Unavailable, ""),
        };
        Self::new(kind, format!("{error}{remedy}")).caused_by(error)
    }
}

/// Names the file that a result is about.
pub trait At<T> {
    fn at(self, place: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> At<T> for Result<T, E> {
    fn at(self, place: impl Display) -> Result<T> {
        self.map_err(|error| error.into().at(place))
    }
}

/// Turns "not found" into `None`.
pub fn if_found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Runs code that is not ours, or that reads a stranger's bytes, and turns its panic into a lasting error.
pub fn contain<T>(what: impl Display, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        Err(Error::corrupt(format!(
            "{what} panicked: {}",
            panic_text(&*panic)
        )))
    })
}

fn panic_text(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned
        .or_else(|| panic.downcast_ref::<&str>().copied())
        .unwrap_or("no message")
}
