//! What the manifest says of a level's objects, props and solid ground.

use serde::{Deserialize, Serialize};

use super::cells::Reach;
use super::damaged;
use vastmap_core::base::error::Result;

/// No table of what a slicer can write is deeper.
const DEEPEST_TABLE: u8 = 8;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Description {
    /// The hash of the table's root page, in hexadecimal, and where that lies.
    pub root: String,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub root_offset: u64,
    pub root_length: u32,
    /// The number of pages on the way to a blob.
    pub depth: u8,
    /// In an archive, where the blobs begin among the tiles' data.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub at: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub objects: Option<ObjectFacts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub props: Option<PropFacts>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub solid: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ObjectFacts {
    pub count: u64,
    pub reach: Reach,
    /// The number of pages of the index.
    pub buckets: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PropFacts {
    pub count: u64,
    pub reach: Reach,
    /// How many of them are distinct, and the sheets that those fill.
    pub pictures: u64,
    pub sheets: u64,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

impl Description {
    pub(super) fn check(&self) -> Result<()> {
        let has_buckets = self
            .objects
            .as_ref()
            .is_none_or(|objects| objects.buckets > 0);
        let reaches = [
            self.objects.as_ref().map(|facts| &facts.reach),
            self.props.as_ref().map(|facts| &facts.reach),
        ];
        if has_buckets
            && (1..=DEEPEST_TABLE).contains(&self.depth)
            && reaches.into_iter().flatten().all(Reach::is_sound)
        {
            return Ok(());
        }
        Err(damaged("the manifest describes them wrongly"))
    }
}
