//! Writes the art of the Godot example: `cargo run --release --example rpg_assets FOLDER`.

#[path = "common/art.rs"]
mod art;
#[path = "common/rpg.rs"]
mod rpg;
#[path = "common/terrain.rs"]
mod terrain;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os().nth(1).ok_or("name a folder")?;
    Ok(rpg::write(folder.as_ref())?)
}
