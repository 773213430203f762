//! The choices that several modules share, and how choices are spelled in files and on the command line.

/// Gives an enum `Display` and `FromStr` from one list of names; further names after `|` are read but never written.
#[doc(hidden)]
#[macro_export]
macro_rules! named {
    ($type:ty, $what:literal, $($variant:ident = $name:literal $(| $alias:literal)*),+) => {
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $name),+ })
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                match text.to_ascii_lowercase().as_str() {
                    $($name $(| $alias)* => Ok(Self::$variant),)+
                    _ => {
                        let known = [$($name),+].join(", ");
                        Err($crate::Error::usage(format!("\"{text}\" is not a known {}; use one of {known}", $what)))
                    }
                }
            }
        }
    };
}
pub use named;

/// How pixels are combined when a picture is scaled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// Blends neighbouring pixels.
    #[default]
    Linear,
    /// Copies one pixel, for pixel art and for maps whose colours are data.
    Nearest,
}

named!(Filter, "filter", Linear = "linear", Nearest = "nearest");

/// How much time to spend on a smaller result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Effort {
    /// For quick tries.
    Fast,
    /// Nearly as small as it gets, in little time.
    #[default]
    Normal,
    /// For what is shipped.
    Best,
}

named!(
    Effort,
    "effort",
    Fast = "fast",
    Normal = "normal",
    Best = "best"
);
