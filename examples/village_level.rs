//! Paints and slices the level that every engine's example plays: `cargo run --release --example village_level FOLDER`.

#[path = "common/terrain.rs"]
mod terrain;
#[path = "common/village/mod.rs"]
mod village;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os().nth(1).ok_or("name a folder")?;
    println!("{}", village::write(folder.as_ref())?.display());
    Ok(())
}
