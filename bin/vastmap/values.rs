//! How values are written on the command line and in results.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use vastmap::Region;

/// The help for every argument that names a map.
pub const TEXTURE_FORMATS: &[&str] = &["rgba", "bc7", "astc"];
pub const MAP_HELP: &str = "A map's folder, .pmtiles or .dzi file, or the URL of one";

/// A choice among the library's names, which the help and the completions then list.
pub fn one_of<T: FromStr<Err = vastmap::Error> + Clone + Send + Sync + 'static>(
    names: &'static [&'static str],
) -> impl TypedValueParser<Value = T> {
    let values = names.iter().map(|&name| {
        clap::builder::PossibleValue::new(name).aliases((name == "jpeg").then_some("jpg"))
    });
    PossibleValuesParser::new(values).try_map(|name| name.parse::<T>())
}

pub fn bytes(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit: u64 = match unit.to_ascii_lowercase().as_str() {
        "" | "b" => 1,
        "k" | "kib" => 1 << 10,
        "m" | "mib" => 1 << 20,
        "g" | "gib" => 1 << 30,
        "t" | "tib" => 1 << 40,
        "kb" => 1_000,
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        _ => 0,
    };
    let bytes = number
        .trim()
        .parse()
        .map_or(0, |number: f64| (number * unit as f64) as u64);
    if bytes > 0 {
        Ok(bytes)
    } else {
        Err("write a size like 64MiB or 2GiB".into())
    }
}

/// In bits a second.
pub fn bit_rate(text: &str) -> Result<u64, String> {
    let text = text.trim_end_matches("/s");
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = match unit.to_ascii_lowercase().as_str() {
        "bit" | "bps" => 1.0,
        "kbit" | "kbps" => 1e3,
        "mbit" | "mbps" => 1e6,
        "gbit" | "gbps" => 1e9,
        _ => 0.0,
    };
    let rate = number
        .trim()
        .parse()
        .map_or(0, |number: f64| (number * unit) as u64);
    if rate > 0 {
        Ok(rate)
    } else {
        Err("write bits a second, like 500kbit, 20Mbit or 1Gbit".into())
    }
}

pub fn frequency(text: &str) -> Result<f64, String> {
    let number = text
        .parse()
        .ok()
        .filter(|number| (1.0..=1000.0).contains(number));
    number.ok_or_else(|| "write a number from 1 to 1000".into())
}

pub fn quality(text: &str) -> Result<u8, String> {
    let number = text
        .parse()
        .ok()
        .filter(|number| (1..=100).contains(number));
    number.ok_or_else(|| "write a whole number from 1 to 100".into())
}

fn list<T: FromStr, const N: usize>(text: &str, separators: &[char]) -> Option<[T; N]> {
    text.split(separators)
        .map(|part| part.trim().parse().ok())
        .collect::<Option<Vec<T>>>()?
        .try_into()
        .ok()
}

pub fn viewport(text: &str) -> Result<[u32; 2], String> {
    let size = list(text, &['x', 'X', '×'])
        .filter(|size| size.iter().all(|side| (1..=16384).contains(side)));
    size.ok_or_else(|| "write WIDTHxHEIGHT, like 960x640, with sides from 1 to 16384".into())
}

pub fn point(text: &str) -> Result<[f64; 2], String> {
    let point =
        list(text, &[',']).filter(|point: &[f64; 2]| point.iter().all(|at| at.abs() < 1e15));
    point.ok_or_else(|| "write X,Y in map pixels, like 2048,1024".into())
}

pub fn pivot(text: &str) -> Result<[f32; 2], String> {
    let pivot =
        list(text, &[',']).filter(|pivot: &[f32; 2]| pivot.iter().all(|share| share.abs() <= 4.0));
    pivot.ok_or_else(|| "write X,Y as shares of the sprite's size, from -4 to 4: 0.5,1 is the middle of its bottom".into())
}

pub fn scale(text: &str) -> Result<f64, String> {
    let factor = text
        .trim()
        .parse()
        .ok()
        .filter(|factor| (0.001..=1000.0).contains(factor));
    factor.ok_or_else(|| {
        "write factors from 0.001 to 1000, with a point for decimals, like 1,0.5".into()
    })
}

pub fn region(text: &str) -> Result<Region, String> {
    let [x, y, width, height] = list(text, &[','])
        .ok_or("write X,Y,WIDTH,HEIGHT in whole numbers from 0 up, like 0,0,1024,768")?;
    Ok(Region::new(x, y, width, height))
}

pub fn positive(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number| (1e-12..=1e9).contains(number))
        .ok_or_else(|| "write a number above 0".into())
}

pub fn color(text: &str) -> Result<[u8; 3], String> {
    let digits: Option<Vec<u8>> = text
        .trim_start_matches('#')
        .chars()
        .map(|c| c.to_digit(16).map(|digit| digit as u8))
        .collect();
    match (text.to_ascii_lowercase().as_str(), digits.as_deref()) {
        ("white", _) => Ok([255; 3]),
        ("black", _) => Ok([0; 3]),
        (_, Some(&[r, g, b])) => Ok([r * 17, g * 17, b * 17]),
        (_, Some(&[r, rr, g, gg, b, bb])) => Ok([r * 16 + rr, g * 16 + gg, b * 16 + bb]),
        _ => list(text, &[','])
            .ok_or_else(|| "write a colour like '#203040', 32,48,64, white or black".into()),
    }
}

pub fn show_bytes(count: u64) -> String {
    match [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")]
        .into_iter()
        .find(|(unit, _)| count >= *unit)
    {
        Some((unit, name)) => format!("{:.1} {name}", count as f64 / unit as f64),
        None => format!("{count} B"),
    }
}

/// "1 tile", "2 tiles".
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// A name that does not promise another format.
pub fn png_path(text: &str) -> Result<PathBuf, String> {
    if text == "-" {
        return Err("the picture cannot go to stdout; name a file".into());
    }
    let path = PathBuf::from(text);
    let is_png = path
        .extension()
        .is_none_or(|extension| extension.eq_ignore_ascii_case("png"));
    if is_png {
        Ok(path)
    } else {
        Err("the picture is written as PNG; end its name with .png".into())
    }
}

pub fn not_negative(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number| (0.0..=1e9).contains(number))
        .ok_or_else(|| "write a number, 0 or above".into())
}

/// A path or a URL that has been opened, without the user and password that a URL may hold.
pub fn show_location(location: &std::path::Path) -> String {
    let text = location.to_string_lossy();
    let (scheme, rest) = text.split_once("://").unwrap_or_default();
    let authority = rest.split('/').next().unwrap_or_default();
    match authority.rfind('@') {
        Some(end) => format!("{scheme}://***{}", &rest[end..]),
        None => text.into_owned(),
    }
}

pub const PAGE_HELP: &str =
    "Use this picture as the page, whatever the metadata names; repeat it for further pages";

/// With the quality of lossy tiles.
pub fn show_format(format: impl std::fmt::Display, quality: Option<u8>) -> String {
    quality.map_or_else(
        || format.to_string(),
        |quality| format!("{format} of quality {quality}"),
    )
}
