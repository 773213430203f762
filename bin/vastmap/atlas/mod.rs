#[derive(clap::Subcommand)]
pub enum Command {
    X,
}
pub fn run(_: Command) -> vastmap::Result<()> {
    Ok(())
}
