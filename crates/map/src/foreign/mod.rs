//! Tile sets that other tools made: what they lack in a manifest is told from their files.

pub(super) mod cocos;
mod draft;
mod evidence;
pub(super) mod levels;
pub(super) mod unread;
pub(super) mod xyz;
mod zoom_folders;
