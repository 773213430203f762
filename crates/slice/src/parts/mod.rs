//! A level's objects and props, from what its input lifts off the ground to blobs.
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

use self::collector::Collector;
use super::Slicer;
use super::input::Channel;
use super::output::{Blobs, Output};
use super::recipe::Recipe;
use vastmap_core::base::error::{At, Result};
use vastmap_import::scene::lifted::Lifted;
use vastmap_map::parts::Description;

/// Returns what the manifest is to say of them and a hash of them, unless there are none.
pub(super) fn write(
    lifted: Vec<Lifted>,
    channels: &[Channel<'_>],
    options: &Slicer,
    recipe: &Recipe,
    output: &Output,
) -> Result<Option<(Description, u128)>> {
    if lifted.is_empty() {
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
    if objects.is_empty() && props.list.is_empty() {
        return Ok(None);
    }
    let blobs = Blobs::new(&scratch).at(scratch.display())?;
    let size = recipe.pyramid.size();
    let mut description = Description {
        objects: records::write_objects(objects, size, options, &blobs)?,
        ..Description::default()
    };
    if !props.list.is_empty() {
        channels::cut(&mut props, channels, &scratch, options)?;
        order::sort(&mut props.list);
        far::write(&props, options, recipe, &blobs)?;
        let sheets = sheets::write(&mut props, options, recipe, &blobs)?;
        description.props = Some(records::write_props(&props, sheets, size, options, &blobs)?);
    }
    let content_id = output.put_blobs(blobs, &mut description)?;
    Ok(Some((description, content_id)))
}
