//! A level's objects, props and `solid` ground, from its input to blobs.
//!
//! 1. `collector` takes them from the input. It cuts each distinct picture into `pieces`, which wait in a file.
//! 2. `channels` cuts each piece's share out of the channels.
//! 3. `order` sorts the props, and `far` draws them into the levels that are seen from far away.
//! 4. `sheets` packs the pieces, and `records` writes the pages.

mod channels;
mod collector;
mod far;
mod order;
mod pieces;
mod records;
mod sheets;
mod solid;

use self::collector::Collector;
pub(super) use self::solid::SolidSource;
use super::Slicer;
use super::input::Channel;
use super::output::{Blobs, Output};
use super::recipe::Recipe;
use vastmap_core::base::error::{At, Result};
use vastmap_import::scene::lifted::Lifted;
use vastmap_map::parts::Description;

pub(super) struct Written {
    /// What the manifest is to say of them.
    pub(super) description: Description,
    pub(super) content_id: u128,
    pub(super) solid_pixels: Option<u64>,
}

/// `None` if there are none.
pub(super) fn write(
    lifted: Vec<Lifted>,
    solid: Option<SolidSource>,
    channels: &[Channel<'_>],
    options: &Slicer,
    recipe: &Recipe,
    output: &Output,
) -> Result<Option<Written>> {
    if lifted.is_empty() && solid.is_none() {
        return Ok(None);
    }
    let scratch = output.scratch();
    let mut collector = Collector::new(&scratch, options).at(scratch.display())?;
    for source in lifted {
        source(&mut collector)?;
    }
    let Collector {
        objects, mut props, ..
    } = collector;
    if objects.is_empty() && props.list.is_empty() && solid.is_none() {
        return Ok(None);
    }
    let blobs = Blobs::new(&scratch).at(scratch.display())?;
    let size = recipe.pyramid.size();
    let mut description = Description {
        objects: records::write_objects(objects, size, options, &blobs)?,
        solid: solid.is_some(),
        ..Description::default()
    };
    if !props.list.is_empty() {
        channels::cut(&mut props, channels, &scratch, options)?;
        order::sort(&mut props.list);
        far::write(&props, options, recipe, &blobs)?;
        let sheets = sheets::write(&mut props, options, recipe, &blobs)?;
        description.props = Some(records::write_props(&props, sheets, size, options, &blobs)?);
    }
    let solid_pixels = solid
        .map(|solid| solid::write(solid, size, options, &blobs))
        .transpose()?;
    let content_id = output.put_blobs(blobs, &mut description)?;
    Ok(Some(Written {
        description,
        content_id,
        solid_pixels,
    }))
}
