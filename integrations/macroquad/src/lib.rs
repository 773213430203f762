//! macroquad needs no integration crate; `main.rs` is the example. This compiles the manual's page.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/macroquad.md")]
struct Manual;
