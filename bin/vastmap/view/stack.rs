//! The maps that the viewer shows, from the bottom up, and where each lies.

use std::path::{Path, PathBuf};

use vastmap::{Filter, Map, View};

use super::shown::Shown;
use crate::atlas::Outline;

pub struct Stack {
    pub sheets: Vec<Sheet>,
}

pub struct Sheet {
    pub path: PathBuf,
    pub shown: Option<Shown>,
    /// Whether the map that is shown is `path`'s.
    pub is_open: bool,
    pub is_visible: bool,
    /// How far it has been sliced.
    pub slicing: Option<f64>,
    /// The frames, if it is an atlas.
    pub outlines: Vec<Outline>,
    /// Where its top left corner lies in the stack.
    pub corner: [f64; 2],
}

impl Stack {
    pub fn new(paths: Vec<PathBuf>) -> Self {
        let sheet = |path| Sheet {
            path,
            shown: None,
            is_open: false,
            is_visible: true,
            slicing: None,
            outlines: Vec::new(),
            corner: [0.0; 2],
        };
        Self {
            sheets: paths.into_iter().map(sheet).collect(),
        }
    }

    /// Lines the maps up by their origins, unless they are of one size, and returns the size of them all.
    pub fn arrange(&mut self) -> [u32; 2] {
        let maps = || {
            self.sheets
                .iter()
                .filter_map(|sheet| Some(&sheet.shown.as_ref()?.map))
        };
        let first_size = maps().next().map(|map| map.pyramid().size());
        let is_one_size = maps().all(|map| Some(map.pyramid().size()) == first_size);
        let origin_of = |map: &Map| if is_one_size { [0; 2] } else { map.origin() };
        let origin = [0, 1].map(|axis| maps().map(|map| origin_of(map)[axis]).max().unwrap_or(0));
        let mut size = [1; 2];
        for sheet in &mut self.sheets {
            let Some(Shown { map, .. }) = &sheet.shown else {
                continue;
            };
            sheet.corner = [0, 1].map(|axis| origin[axis] as f64 - origin_of(map)[axis] as f64);
            let own = map.pyramid().size();
            size = [0, 1]
                .map(|axis| size[axis].max(own[axis].saturating_add(sheet.corner[axis] as u32)));
        }
        size
    }

    /// Those that are drawn, from the bottom up.
    pub fn visible(&self) -> impl Iterator<Item = (&Sheet, &Shown)> {
        let visible = self.sheets.iter().filter(|sheet| sheet.is_visible);
        visible.filter_map(|sheet| Some((sheet, sheet.shown.as_ref()?)))
    }

    /// The topmost of them that has solid ground, with its corner.
    pub fn walled(&mut self) -> Option<([f64; 2], &mut Shown)> {
        let visible = self
            .sheets
            .iter_mut()
            .rev()
            .filter(|sheet| sheet.is_visible);
        visible
            .filter_map(|sheet| Some((sheet.corner, sheet.shown.as_mut()?)))
            .find(|(_, shown)| shown.map.has_solid())
    }

    pub fn has_map(&self) -> bool {
        self.sheets.iter().any(|sheet| sheet.shown.is_some())
    }

    /// That of the slice that has furthest to go.
    pub fn slicing(&self) -> Option<f64> {
        self.sheets
            .iter()
            .filter_map(|sheet| sheet.slicing)
            .reduce(f64::min)
    }

    pub fn title(&self) -> String {
        let names: Vec<String> = self
            .sheets
            .iter()
            .map(|sheet| name_of(&sheet.path))
            .collect();
        names.join(" + ")
    }

    /// A line for each, with its key, from the top down.
    pub fn legend(&self) -> Vec<String> {
        let lines = self.sheets.iter().enumerate().rev().map(|(index, sheet)| {
            let mark = if sheet.is_visible { 'x' } else { ' ' };
            format!("{} [{mark}] {}", index + 1, name_of(&sheet.path))
        });
        lines.collect()
    }
}

impl Sheet {
    /// The stack's view, in its map's pixels.
    pub fn view(&self, view: View) -> View {
        let center = [0, 1].map(|axis| view.center()[axis] - self.corner[axis]);
        View::new(center, view.zoom(), view.viewport())
    }

    pub fn own_filter(&self, zoom: f64) -> Filter {
        if !self.outlines.is_empty() && zoom > 1.0 {
            return Filter::Nearest;
        }
        let filter = self.shown.as_ref().and_then(|shown| shown.map.filter());
        filter.unwrap_or(Filter::Linear)
    }
}

fn name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or(path.as_os_str())
        .to_string_lossy()
        .into_owned()
}
