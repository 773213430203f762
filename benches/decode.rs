//! Decodes a PNG or JPEG row by row and prints the seconds: the floor under the slicer's time. `slicer.py` runs it.

use std::fs::File;
use std::io::{BufReader, Cursor};
use std::time::Instant;

use zune_jpeg::{JpegDecoder, ScanlineReadStatus};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(path) = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"))
    else {
        return Ok(());
    };
    let start = Instant::now();
    if path.ends_with(".png") {
        let file = BufReader::with_capacity(1 << 16, File::open(&path)?);
        let mut reader = png::Decoder::new(file).read_info()?;
        let mut row = vec![
            0;
            reader
                .output_line_size(reader.info().width)
                .ok_or("too wide")?
        ];
        while reader.read_row(&mut row)?.is_some() {}
    } else {
        let mut decoder = JpegDecoder::new(Cursor::new(std::fs::read(&path)?));
        decoder.decode_headers()?;
        let stride = decoder.dimensions().ok_or("no size")?.0 * 3;
        let mut rows = vec![0; 16 * stride];
        while let ScanlineReadStatus::RowsProcessed { .. } = decoder
            .scanline_output()
            .read_scanlines(&mut rows, stride)?
        {}
    }
    println!("{:.6}", start.elapsed().as_secs_f64());
    Ok(())
}
