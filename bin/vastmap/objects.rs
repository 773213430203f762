//! `vastmap objects`.

use std::path::PathBuf;

use serde_json::json;
use vastmap::{Object, Prop, Rect, Region, Result};

use crate::terminal::{open_map, print_lines};
use crate::values::{self, MAP_HELP, count};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = MAP_HELP)]
    map: PathBuf,
    /// List only those that touch this rectangle of the map
    #[arg(long, value_name = "X,Y,W,H", value_parser = values::region, allow_hyphen_values = true)]
    region: Option<Region>,
    /// Print JSON, with the objects' points and properties
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let map = open_map(&args.map)?;
    let area = args.region.map(Rect::from);
    let (objects, props) = (map.objects(area)?, map.props(area)?);
    if args.json {
        print_json(&objects, &props);
        return Ok(());
    }
    objects.iter().for_each(print_line);
    props.iter().for_each(print_prop);
    say!(
        "{}, {}",
        count(objects.len(), "object"),
        count(props.len(), "prop")
    );
    if map.object_count() + map.prop_count() == 0 {
        complain!(
            "note: a map has only the layers that `vastmap slice` was given as --objects or --props"
        );
    }
    Ok(())
}

/// One line for each, so that the whole is never held as JSON.
fn print_json(objects: &[Object], props: &[Prop]) {
    let comma = |index: usize, all: usize| if index + 1 < all { "," } else { "" };
    print_lines("{\n  \"objects\": [");
    for (index, object) in objects.iter().enumerate() {
        say!("    {}{}", json!(object), comma(index, objects.len()));
    }
    print_lines("  ],\n  \"props\": [");
    for (index, prop) in props.iter().enumerate() {
        let Region {
            x,
            y,
            width,
            height,
        } = prop.bounds;
        let record = json!({
            "id": prop.id.0.to_string(),
            "layer": *prop.layer,
            "bounds": [x, y, width, height],
            "foot": prop.foot,
            "flat": prop.is_flat,
            "object": prop.object,
        });
        say!("    {record}{}", comma(index, props.len()));
    }
    print_lines("  ]\n}");
}

fn print_prop(prop: &Prop) {
    let Region {
        x,
        y,
        width,
        height,
    } = prop.bounds;
    let stance = if prop.is_flat {
        "flat".into()
    } else {
        format!("foot {}", prop.foot)
    };
    say!(
        "prop  at {x},{y},{width},{height}, {stance}, in '{}'",
        prop.layer
    );
}

fn print_line(object: &Object) {
    let Object {
        id,
        name,
        class,
        layer,
        shape,
        ..
    } = object;
    let bounds = object.bounds();
    let class = if class.is_empty() {
        String::new()
    } else {
        format!(" of class '{class}'")
    };
    let name = if name.is_empty() {
        String::new()
    } else {
        format!(" '{name}'")
    };
    let place = [bounds.left, bounds.top, bounds.width(), bounds.height()];
    let [x, y, width, height] = place.map(|number| (number * 100.0).round() / 100.0);
    say!("{id:<5} {shape}{name}{class} at {x},{y},{width},{height} in '{layer}'");
}
