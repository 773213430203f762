//! `vastmap path`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;
use vastmap::{Error, ErrorKind, Path, Result};

use crate::terminal::{open_map, print_lines};
use crate::values::{self, MAP_HELP, count, show_location};

/// A start and a goal.
type Query = [[f64; 2]; 2];

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = MAP_HELP)]
    map: PathBuf,
    /// The start, in map pixels
    #[arg(long, value_name = "X,Y", value_parser = values::point, allow_hyphen_values = true, requires = "to", required_unless_present = "queries")]
    from: Option<[f64; 2]>,
    /// The goal
    #[arg(long, value_name = "X,Y", value_parser = values::point, allow_hyphen_values = true, requires = "from")]
    to: Option<[f64; 2]>,
    /// A text file with a start and a goal on each line: x0 y0 x1 y1
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "to"])]
    queries: Option<PathBuf>,
    /// The radius of the body that walks, up to 128
    #[arg(long, value_name = "PX", default_value_t = 0.0, value_parser = values::not_negative)]
    radius: f64,
    /// Fail unless every goal is reached
    #[arg(long)]
    check: bool,
    /// Print JSON, with the points
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let queries = match &args.queries {
        Some(file) => read_queries(file).map_err(|error| error.at(file.display()))?,
        None => args
            .from
            .zip(args.to)
            .map(Query::from)
            .into_iter()
            .collect(),
    };
    let map = open_map(&args.map)?;
    let solid = map.solid()?;
    check_points(&queries, map.pyramid().size())
        .map_err(|error| error.at(show_location(&args.map)))?;
    let mut lines = Vec::new();
    let mut missed = 0;
    for &[from, to] in &queries {
        let start = Instant::now();
        let path = solid.path(from, to, args.radius)?;
        let time = start.elapsed();
        missed += usize::from(obstacle(&path).is_some());
        lines.push(if args.json {
            record(&path, time)
        } else {
            sentence([from, to], &path)
        });
    }
    if args.json {
        print_lines(&format!(
            "{{\n  \"paths\": [\n    {}\n  ]\n}}",
            lines.join(",\n    ")
        ));
    } else {
        print_lines(&lines.join("\n"));
    }
    if args.check && missed > 0 {
        let message = format!(
            "{}: {} of {} cannot be reached",
            show_location(&args.map),
            count(missed, "goal"),
            queries.len()
        );
        return Err(Error::new(ErrorKind::NotFound, message));
    }
    Ok(())
}

fn read_queries(file: &std::path::Path) -> Result<Vec<Query>> {
    let bytes = std::fs::read(file)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let mut queries = Vec::new();
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let numbers = line
            .split_whitespace()
            .take_while(|word| !word.starts_with('#'))
            .map(|word| word.parse().ok().filter(|number: &f64| number.is_finite()));
        match numbers.collect::<Option<Vec<f64>>>().as_deref() {
            Some([]) => {}
            Some(&[x0, y0, x1, y1]) => queries.push([[x0, y0], [x1, y1]]),
            _ => {
                return Err(Error::new(
                    ErrorKind::Usage,
                    format!("line {number} is no query; write four numbers, like 10 20 300.5 400"),
                ));
            }
        }
    }
    if queries.is_empty() {
        return Err(Error::new(
            ErrorKind::Usage,
            "it has no query; write one on each line, like 10 20 300.5 400",
        ));
    }
    Ok(queries)
}

fn check_points(queries: &[Query], [width, height]: [u32; 2]) -> Result<()> {
    let is_off = |[x, y]: &&[f64; 2]| {
        !(0.0..=width.into()).contains(x) || !(0.0..=height.into()).contains(y)
    };
    let Some((index, [x, y])) = queries
        .as_flattened()
        .iter()
        .enumerate()
        .find(|(_, point)| is_off(point))
    else {
        return Ok(());
    };
    let message = format!(
        "the point {x},{y} of query {} is off the map; give one within its {width}×{height} px",
        index / 2 + 1
    );
    Err(Error::new(ErrorKind::Usage, message))
}

/// Why it is no way from its start to its goal.
fn obstacle(path: &Path) -> Option<&'static str> {
    if path.starts_in_wall {
        Some("the body overlaps a wall at the start")
    } else if path.ends_in_wall {
        Some("the body overlaps a wall at the goal")
    } else {
        (!path.arrives).then_some("walls part the start from the goal")
    }
}

fn record(path: &Path, time: Duration) -> String {
    let micros = time.as_nanos() as f64 / 1000.0;
    let record = match obstacle(path) {
        None => json!({"points": path.points, "length": path.length(), "micros": micros}),
        Some(reason) => {
            json!({"points": null, "length": null, "micros": micros, "reason": reason, "nearest": path.points.last()})
        }
    };
    record.to_string()
}

fn sentence([[x0, y0], [x1, y1]]: Query, path: &Path) -> String {
    let outcome = match (obstacle(path), path.points.last()) {
        (Some(reason), Some([x, y])) if !path.starts_in_wall => {
            format!("no way: {reason}; it gets as near as {x},{y}")
        }
        (Some(reason), _) => format!("no way: {reason}"),
        (None, _) => format!(
            "{:.1} px in {}",
            path.length(),
            count(path.points.len() - 1, "line")
        ),
    };
    format!("{x0},{y0} to {x1},{y1}: {outcome}")
}
