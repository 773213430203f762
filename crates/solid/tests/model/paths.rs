use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::Arc;

use fastrand::Rng;
use vastmap_solid::Point;
use vastmap_solid::borders::{Borders, Overview};
use vastmap_solid::path::{Need, Path, Progress, Search, Store};

use crate::{Ground, Pixels, distance};

/// As they were sliced.
fn overviews(ground: &Ground) -> HashMap<[u32; 2], Vec<u8>> {
    let mut all: HashMap<_, Overview> = HashMap::new();
    for (tile, bits) in &ground.tiles {
        all.entry(Overview::of(*tile))
            .or_default()
            .set(*tile, Borders::of_tile(bits, *tile, ground.size));
    }
    all.into_iter()
        .map(|(place, overview)| (place, overview.to_bytes().unwrap()))
        .collect()
}

struct Game {
    ground: Ground,
    overviews: HashMap<[u32; 2], Vec<u8>>,
    store: Arc<Store>,
    loads: usize,
}

impl Game {
    fn new(ground: Ground) -> Self {
        Self {
            overviews: overviews(&ground),
            store: Store::new(ground.size, 0).into(),
            ground,
            loads: 0,
        }
    }

    fn find(&mut self, from: Point, to: Point, radius: f64) -> Path {
        let mut search = Search::new(&self.store, from, to, radius);
        loop {
            match search.advance() {
                Progress::Busy => {}
                Progress::Needs(needs) => needs.into_iter().for_each(|need| self.load(need)),
                Progress::Done(path) => return path.unwrap(),
            }
        }
    }

    fn load(&mut self, need: Need) {
        self.loads += 1;
        match need {
            Need::Tile(tile) => self.store.put_tile(tile, self.ground.tiles[&tile].clone()),
            Need::Overview(place) => self.store.put_overview(
                place,
                Overview::from_bytes(&self.overviews[&place])
                    .unwrap()
                    .into(),
            ),
        }
    }
}

/// Whether a body fits on each centre.
fn free_centres(pixels: &Pixels, radius: f64) -> Vec<bool> {
    let [width, height] = pixels.size;
    let fits = |index: i64| {
        pixels.clearance(
            [index % width, index / width].map(|at| at as f64 + 0.5),
            [0.0; 2],
            radius,
        ) >= radius
    };
    (0..width * height).map(fits).collect()
}

/// The length of the best way in eight directions to each centre, in thousandths.
fn lengths_from(start: usize, free: &[bool], width: usize) -> Vec<u32> {
    let mut lengths = vec![u32::MAX; free.len()];
    let mut open = BinaryHeap::from([(Reverse(0), start)]);
    while let Some((Reverse(length), index)) = open.pop() {
        if lengths[index] != u32::MAX {
            continue;
        }
        lengths[index] = length;
        let step = |across: isize, down: isize| {
            let x = (index % width)
                .checked_add_signed(across)
                .filter(|x| *x < width)?;
            Some((index / width).checked_add_signed(down)? * width + x)
                .filter(|next| free.get(*next) == Some(&true))
        };
        for (across, down) in (-1..=1).flat_map(|across| (-1..=1).map(move |down| (across, down))) {
            if let Some(next) = step(across, 0)
                .and(step(0, down))
                .and(step(across, down))
                .filter(|next| lengths[*next] == u32::MAX)
            {
                open.push((
                    Reverse(length + if across * down == 0 { 1000 } else { 1415 }),
                    next,
                ));
            }
        }
    }
    lengths
}

/// Returns how many arrived, and how many did not.
fn check_paths(game: &mut Game, radius: f64, stretch: f64, random: &mut Rng) -> [u32; 2] {
    let (pixels, width) = (game.ground.pixels(), game.ground.size[0] as usize);
    let free = free_centres(&pixels, radius);
    let center = |index: usize| [index % width, index / width].map(|at| at as f64 + 0.5);
    let start = std::iter::repeat_with(|| random.usize(..free.len()))
        .find(|index| free[*index])
        .unwrap();
    let lengths = lengths_from(start, &free, width);
    let mut counts = [0; 2];
    for goal in std::iter::repeat_with(|| random.usize(..free.len())).take(8) {
        let (from, to) = (center(start), center(goal));
        let path = game.find(from, to, radius);
        let case = format!("{from:?} to {to:?} with {radius}: {path:?}");
        assert!(
            path.points[0] == from
                && !path.starts_in_wall
                && path.arrives == (lengths[goal] != u32::MAX),
            "{case}"
        );
        for [a, b] in path.points.array_windows() {
            assert!(
                pixels.clearance_between(*a, *b, 0.25, radius + 0.1) > radius.max(0.05) - 1e-6,
                "{case}"
            );
        }
        let gap = distance(path.points[path.points.len() - 1], to);
        if path.arrives {
            assert!(
                gap == 0.0 && path.length() <= stretch * f64::from(lengths[goal]) / 1000.0 + 2.0,
                "{} {case}",
                lengths[goal]
            );
        } else {
            let reached = (0..free.len()).filter(|index| lengths[*index] != u32::MAX);
            assert_eq!(
                gap,
                reached
                    .map(|index| distance(center(index), to))
                    .fold(f64::MAX, f64::min),
                "{case}"
            );
        }
        counts[usize::from(!path.arrives)] += 1;
    }
    counts
}

#[test]
fn a_path_is_found_whenever_there_is_one_and_crosses_no_wall_after_any_stamp() {
    let mut counts = [0; 2];
    for seed in 0..14 {
        let mut random = Rng::with_seed(seed);
        let (size, stretch) = if seed % 2 == 0 {
            ([420, 300], 1.06)
        } else {
            ([2300, 270], 1.3)
        };
        let mut game = Game::new(Ground::random(size, &mut random));
        let radius = [0.0, 0.0, 1.0, 0.7, 2.5, 1.5, 3.2][seed as usize % 7];
        for _ in 0..2 {
            let found = check_paths(&mut game, radius, stretch, &mut random);
            counts = [counts[0] + found[0], counts[1] + found[1]];
            for stamp in 0..12 {
                for tile in game.ground.scribble(&mut random, stamp % 3 == 0) {
                    game.store.change(tile, None);
                }
            }
        }
    }
    assert!(counts[0] > 40 && counts[1] > 40, "{counts:?}");
}

#[test]
fn a_path_between_any_two_points_keeps_its_distance_and_does_not_depend_on_what_is_loaded() {
    let mut random = Rng::with_seed(20);
    let mut game = Game::new(Ground::random([1400, 600], &mut random));
    let pixels = game.ground.pixels();
    for _ in 0..60 {
        let ([from, to], radius) = (
            [0, 1].map(|_| game.ground.point(&mut random)),
            f64::from(random.u8(..4)) * 0.9,
        );
        let path = game.find(from, to, radius);
        let fits = pixels.clearance(from, [0.0; 2], radius + 1.0) >= radius;
        assert!(fits || path.starts_in_wall);
        for [a, b] in path.points.array_windows().skip(path.starts_in_wall.into()) {
            assert!(
                pixels.clearance_between(*a, *b, 0.25, radius + 0.1) > radius - 1e-5,
                "{from:?} {to:?} {radius}"
            );
        }
        let warm = std::mem::replace(&mut game.store, Store::new(game.ground.size, 0).into());
        assert_eq!(game.find(from, to, radius), path);
        game.store = warm;
    }
}

#[test]
fn a_wide_body_learns_of_a_narrow_gap_without_loading_the_map() {
    let mut game = Game::new(Ground::from_fn([4096, 4096], |x, y| {
        (2100..2110).contains(&x) && !(2000..2150).contains(&y)
    }));
    let [from, to] = [[1500.5, 1500.5], [2700.5, 1500.5]];
    assert!(game.find(from, to, 70.0).arrives);
    let blocked = game.find(from, to, 80.0);
    assert!(
        !blocked.arrives && blocked.points[blocked.points.len() - 1] == [2019.5, 1500.5],
        "{blocked:?}"
    );
    assert!(game.loads < 200, "{}", game.loads);
}
