//! `vastmap atlas unpack`.

use std::path::PathBuf;

use vastmap::atlas::Atlas;
use vastmap::{Error, ErrorKind, Result};

use super::folder::{self, unpack};
use crate::values::PAGE_HELP;

#[derive(clap::Args)]
pub struct Args {
    /// A metadata file or its URL; or a folder, whose atlases each get a folder of their own
    atlas: PathBuf,
    /// The folder for the sprites; files of their names are replaced
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[arg(long, value_name = "FILE", help = PAGE_HELP)]
    page: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    if !args.atlas.is_dir() {
        return unpack(
            &Atlas::open_with_pages(&args.atlas, &args.page)?,
            &args.output,
        );
    }
    if !args.page.is_empty() {
        return Err(Error::new(
            ErrorKind::Usage,
            "--page goes with one atlas, not a folder",
        ));
    }
    folder::unpack_all(&args.atlas, &args.output)
}
