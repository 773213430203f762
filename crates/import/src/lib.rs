//! Reads what artists save: `picture` turns any picture file into upright sRGB rows, and `scene` an editor's working file. It is for
//! vastmap's other crates, and changes freely.

#[doc(hidden)]
pub mod picture;
#[doc(hidden)]
pub mod scene;
