//! Slices a picture with libviprs on all cores. Usage: libviprs-rival INPUT OUTPUT png|jpeg

use std::path::Path;

use libviprs::{EngineBuilder, FsSink, Layout, PyramidPlanner, TileFormat, decode_file};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, input, output, format] = arguments.as_slice() else {
        return Err("give the input, the output and the format".into());
    };
    let format = match format.as_str() {
        "jpeg" => TileFormat::Jpeg { quality: 85 },
        _ => TileFormat::Png,
    };
    let raster = decode_file(Path::new(input))?;
    let plan =
        PyramidPlanner::new(raster.width(), raster.height(), 256, 0, Layout::DeepZoom)?.plan();
    let sink = FsSink::new(output, plan.clone()).with_format(format);
    let cores = std::thread::available_parallelism()?.get();
    EngineBuilder::new(&raster, plan, sink)
        .with_concurrency(cores)
        .run()?;
    Ok(())
}
