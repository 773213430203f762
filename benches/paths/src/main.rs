//! Times paths on the Moving AI maps, beside the `pathfinding` crate's A* and the `polyanya` crate.
//!
//! Usage, on one core: `taskset -c 0 cargo run --release -- CORPUS/paths`

use std::path::Path;
use std::time::Instant;

use polyanya::{Mesh, Triangulation};
use vastmap::{Image, Map, Region, Result, Slicer};

const MAPS: [&str; 4] = [
    "AcrosstheCape",
    "maze512-8-0",
    "16room_000",
    "random512-10-0",
];
/// Each finder gets every so many of the queries, which are sorted by their length.
const STRIDE: usize = 5;
const STRAIGHT: u32 = 1000;
const DIAGONAL: u32 = 1414;

type Cell = [i32; 2];

struct Grid {
    size: Cell,
    is_open: Vec<bool>,
}

struct Query {
    ends: [Cell; 2],
    optimum: f64,
}

/// What one finder took for a query, in milliseconds, and its lengths over the listed ones.
struct Run {
    milliseconds: f64,
    ratio: f64,
    found: usize,
}

fn main() -> Result<()> {
    let Some(folder) = std::env::args_os().nth(1) else {
        println!("give it the corpus's folder `paths`");
        return Ok(());
    };
    println!(
        "| map | queries | ours, ms | length ÷ optimum | `pathfinding`, ms | ÷ ours | `polyanya`, ms | length ÷ optimum | found | its preparation, ms |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|");
    for name in MAPS {
        let read =
            |end: &str| std::fs::read_to_string(Path::new(&folder).join(format!("{name}.{end}")));
        let (grid, queries) = (Grid::parse(&read("map")?), queries_of(&read("map.scen")?));
        let work = tempfile::tempdir()?;
        let solid = grid.slice(work.path(), Slicer::solid)?.solid()?;
        let ours = Run::of(&queries, |[from, to]| {
            let path = solid.path(center_of(from), center_of(to), 0.0).ok()?;
            path.arrives.then(|| path.length())
        });
        let a_star = Run::of(&queries, |[from, to]| grid.a_star(from, to));
        let (mesh, preparation) = mesh_of(&grid.slice(work.path(), Slicer::walkable)?)?;
        let on_mesh = Run::of(&queries, |ends| {
            let [from, to] = ends
                .map(|cell| polyanya::Coords::on_mesh(center_of(cell).map(|at| at as f32).into()));
            Some(mesh.path(from, to)?.length.into())
        });
        assert_eq!([ours.found, a_star.found], [queries.len(); 2]);
        println!(
            "| {name} | {} | {:.3} | {:.3} | {:.1} | {:.0} | {:.3} | {:.3} | {} | {preparation:.0} |",
            queries.len(),
            ours.milliseconds,
            ours.ratio,
            a_star.milliseconds,
            a_star.milliseconds / ours.milliseconds,
            on_mesh.milliseconds,
            on_mesh.ratio,
            on_mesh.found,
        );
    }
    Ok(())
}

fn center_of(cell: Cell) -> [f64; 2] {
    cell.map(|at| f64::from(at) + 0.5)
}

fn queries_of(text: &str) -> Vec<Query> {
    let lines = text.lines().skip(1).step_by(STRIDE);
    lines
        .map(|line| {
            let numbers: Vec<f64> = line
                .split('\t')
                .skip(4)
                .filter_map(|word| word.parse().ok())
                .collect();
            Query {
                ends: [0, 2].map(|first| [numbers[first] as i32, numbers[first + 1] as i32]),
                optimum: numbers[4],
            }
        })
        .collect()
}

/// From a map whose solid ground is what is open. It also returns the milliseconds that triangulating, merging and baking took.
fn mesh_of(inverse: &Map) -> Result<(Mesh, f64)> {
    let [width, height] = inverse.pyramid().size();
    let polygons: Vec<_> = inverse
        .solid()?
        .outlines(Region::new(0, 0, width, height))
        .collect::<Result<_>>()?;
    let open = polygons
        .into_iter()
        .max_by_key(|polygon| polygon.outer.len() + polygon.holes.len())
        .expect("some ground is open");
    let ring = |points: &[[f64; 2]]| {
        points
            .iter()
            .map(|point| point.map(|at| at as f32).into())
            .collect::<Vec<_>>()
    };
    let start = Instant::now();
    let mut triangulation = Triangulation::from_outer_edges(&ring(&open.outer));
    triangulation.add_obstacles(open.holes.iter().map(|hole| ring(hole)));
    let mut mesh = triangulation.as_navmesh();
    while mesh.merge_polygons() {}
    mesh.bake();
    Ok((mesh, 1000.0 * start.elapsed().as_secs_f64()))
}

impl Run {
    fn of(queries: &[Query], mut length_of: impl FnMut([Cell; 2]) -> Option<f64>) -> Self {
        let start = Instant::now();
        let lengths: Vec<_> = queries
            .iter()
            .filter_map(|query| Some((length_of(query.ends)?, query.optimum)))
            .collect();
        Self {
            milliseconds: 1000.0 * start.elapsed().as_secs_f64() / queries.len() as f64,
            ratio: lengths.iter().map(|(own, _)| own).sum::<f64>()
                / lengths.iter().map(|(_, optimum)| optimum).sum::<f64>(),
            found: lengths.len(),
        }
    }
}

impl Grid {
    fn parse(text: &str) -> Self {
        let rows: Vec<&str> = text.lines().skip(4).collect();
        Self {
            size: [rows[0].len() as i32, rows.len() as i32],
            is_open: rows
                .concat()
                .bytes()
                .map(|letter| b".GS".contains(&letter))
                .collect(),
        }
    }

    fn is_open(&self, [x, y]: Cell) -> bool {
        (0..self.size[0]).contains(&x)
            && (0..self.size[1]).contains(&y)
            && self.is_open[(y * self.size[0] + x) as usize]
    }

    /// `mark` gets a picture of the walls.
    fn slice(&self, folder: &Path, mark: fn(Slicer, String) -> Slicer) -> Result<Map> {
        let walls = folder.join("walls.png");
        Image::from_fn(self.size[0] as u32, self.size[1] as u32, |x, y| {
            [255 * u8::from(!self.is_open([x as i32, y as i32])); 4]
        })
        .save_png(&walls)?;
        Map::open(
            mark(Slicer::new(), walls.to_string_lossy().into_owned())
                .slice(&walls, folder.join("map.pmtiles"))?
                .path,
        )
    }

    /// In eight directions, with no corner cut.
    fn a_star(&self, from: Cell, to: Cell) -> Option<f64> {
        let steps = [
            [1, 0],
            [-1, 0],
            [0, 1],
            [0, -1],
            [1, 1],
            [1, -1],
            [-1, 1],
            [-1, -1],
        ];
        let neighbours = |&[x, y]: &Cell| {
            let open = steps.into_iter().filter(move |[dx, dy]| {
                self.is_open([x + dx, y + dy])
                    && self.is_open([x + dx, y])
                    && self.is_open([x, y + dy])
            });
            open.map(move |[dx, dy]| {
                (
                    [x + dx, y + dy],
                    if dx * dy == 0 { STRAIGHT } else { DIAGONAL },
                )
            })
        };
        let octile = |&[x, y]: &Cell| {
            let (across, down) = (x.abs_diff(to[0]), y.abs_diff(to[1]));
            STRAIGHT * across.max(down) + (DIAGONAL - STRAIGHT) * across.min(down)
        };
        let (_, cost) = pathfinding::prelude::astar(&from, neighbours, octile, |cell| *cell == to)?;
        Some(f64::from(cost) / f64::from(STRAIGHT))
    }
}
