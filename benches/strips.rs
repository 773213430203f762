//! The rectangle packer on the strip-packing instances with known optimum, and on 10,000 random rectangles.

use std::path::PathBuf;
use std::time::Instant;

use vastmap::Effort;
use vastmap::atlas::{Algorithm, RectPacker};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let corpus = PathBuf::from(
        std::env::var("VASTMAP_CORPUS").map_err(|_| "set VASTMAP_CORPUS to the corpus folder")?,
    );
    let c_set: Vec<_> = (1..=7)
        .flat_map(|class| (1..=3).map(move |problem| format!("C{class}P{problem}")))
        .collect();
    let n_set: Vec<_> = (1..=13).map(|number| format!("N{number}")).collect();
    println!(
        "| set | algorithm | mean height above the optimum | optimal | slowest |\n|---|---|---|---|---|"
    );
    for (set, names) in [("C", c_set), ("N", n_set)] {
        for algorithm in [Algorithm::Search, Algorithm::Llabf, Algorithm::MaxRects] {
            let (mut excess, mut optimal, mut slowest) = (0.0, 0, 0.0f64);
            for name in &names {
                let text = std::fs::read_to_string(corpus.join(format!("strip/{name}.txt")))?;
                let numbers = text
                    .split_whitespace()
                    .map(str::parse)
                    .collect::<Result<Vec<u32>, _>>()?;
                let (&[width, optimum], sizes) = numbers
                    .as_chunks()
                    .0
                    .split_first()
                    .ok_or("an empty instance")?;
                let start = Instant::now();
                let height = RectPacker::new()
                    .algorithm(algorithm)
                    .width(width)
                    .padding(0)
                    .pack(sizes)?
                    .pages[0][1];
                slowest = slowest.max(start.elapsed().as_secs_f64());
                excess += f64::from(height - optimum) / f64::from(optimum);
                optimal += usize::from(height == optimum);
            }
            let (mean, count) = (100.0 * excess / names.len() as f64, names.len());
            println!(
                "| {set} | {algorithm} | {mean:.2}% | {optimal} of {count} | {slowest:.2} s |"
            );
        }
    }

    let mut random = fastrand::Rng::with_seed(1);
    let sizes: Vec<_> = (0..10_000)
        .map(|_| [random.u32(8..=128), random.u32(8..=128)])
        .collect();
    let start = Instant::now();
    let [width, height] = RectPacker::new()
        .effort(Effort::Fast)
        .width(4096)
        .padding(0)
        .pack(&sizes)?
        .pages[0];
    let (seconds, area) = (
        start.elapsed().as_secs_f64(),
        sizes.iter().map(|[w, h]| f64::from(w * h)).sum::<f64>(),
    );
    println!(
        "\n10,000 rectangles: {width}×{height}, {:.2}% occupancy, {seconds:.2} s",
        100.0 * area / f64::from(width * height)
    );
    Ok(())
}
