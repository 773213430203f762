//! `vastmap render`.

use std::path::PathBuf;
use std::time::Duration;

use vastmap::{
    Alpha, Compositor, Error, ErrorKind, Filter, Image, LayerId, Map, Result, Streamer, Texture,
    TextureFormat, View,
};

use crate::part;
use crate::values::{self, MAP_HELP, TEXTURE_FORMATS, one_of};

/// How long a render waits without a tile arriving.
const PATIENCE: Duration = Duration::from_secs(30);
/// Enough that no view is drawn coarser to fit.
const BUDGET: u64 = 5 << 30;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = MAP_HELP)]
    map: PathBuf,
    /// The PNG file to write
    #[arg(short, long, value_name = "FILE.png", value_parser = values::png_path)]
    output: PathBuf,
    #[arg(long, value_name = "ground|solid|NAME", help = part::HELP)]
    part: Option<String>,
    /// The map point in the middle of the picture, in full-resolution pixels from the top left [default: the map's middle]
    #[arg(long, value_name = "X,Y", value_parser = values::point, allow_hyphen_values = true)]
    center: Option<[f64; 2]>,
    /// Picture pixels for each map pixel
    #[arg(long, default_value = "1", value_parser = values::positive)]
    zoom: f64,
    /// The picture's size
    #[arg(long, default_value = "960x640", value_name = "WxH", value_parser = values::viewport)]
    viewport: [u32; 2],
    /// How the map's pixels are sampled
    #[arg(long, default_value = "linear", value_parser = one_of::<Filter>(&["linear", "nearest"]))]
    filter: Filter,
    /// Show the map as a GPU would from textures of this format
    #[arg(long, default_value = "rgba", value_parser = one_of::<TextureFormat>(TEXTURE_FORMATS))]
    texture: TextureFormat,
}

pub fn run(args: Args) -> Result<()> {
    let map = part::open(&args.map, args.part.as_deref())?.compressed(args.texture);
    let middle = map.pyramid().size().map(|side| f64::from(side / 2));
    let view = View::new(args.center.unwrap_or(middle), args.zoom, args.viewport);
    if map.is_stored_in(&args.output) {
        let message = format!(
            "{}: this file is part of the map; choose another name",
            args.output.display()
        );
        return Err(Error::new(ErrorKind::Refused, message));
    }
    if map.pyramid().visible(&view).is_empty() {
        let [width, height] = map.pyramid().size();
        complain!(
            "warning: the view is off the {width}×{height} map, so the picture is empty; check --center"
        );
    }
    let alpha = alpha_for(&map, &view, args.filter);
    let mut streamer = Streamer::builder()
        .budget(BUDGET)
        .alpha(alpha)
        .prefetch(false)
        .build();
    let layer = streamer.add(&map)?;
    streamer.set_view(layer, view);
    wait_until_sharp(&mut streamer, layer)?;

    let mut frame = Image::new(args.viewport[0], args.viewport[1]);
    Compositor::new()
        .filter(args.filter)
        .draw(streamer.patches(layer), frame.pixels_mut())?;
    if alpha == Alpha::Premultiplied {
        Alpha::Premultiplied.undo(frame.pixels_mut());
    }
    frame.save_png(&args.output)?;
    say!(
        "{}: {}×{} px from level {}",
        args.output.display(),
        frame.width(),
        frame.height(),
        streamer.status(layer).level
    );
    Ok(())
}

/// Where nothing is blended, straight alpha passes through, which premultiplying would round.
fn alpha_for(map: &Map, view: &View, filter: Filter) -> Alpha {
    let texel = f64::from(1u32 << map.pyramid().level_for(view.zoom()));
    let corner = view.to_map([0.0; 2]);
    let is_aligned = view.zoom() * texel == 1.0 && corner.iter().all(|at| at % texel == 0.0);
    if is_aligned || filter == Filter::Nearest {
        Alpha::Straight
    } else {
        Alpha::Premultiplied
    }
}

/// A slow link is waited for as long as tiles keep arriving.
fn wait_until_sharp(streamer: &mut Streamer<Texture>, layer: LayerId) -> Result<()> {
    loop {
        let loaded = streamer.stats().tiles_loaded.max(1);
        let outcome = streamer.wait(layer, PATIENCE, |tile| {
            Texture::from_premultiplied(tile.to_image())
        });
        match outcome {
            Err(error) if error.is_passing() && streamer.stats().tiles_loaded > loaded => {}
            outcome => return outcome,
        }
    }
}
