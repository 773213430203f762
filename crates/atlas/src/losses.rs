//! Names what an atlas has that a format, or packing it again, does not keep.

use std::path::Path;

use super::{Atlas, Format, Frame, names};

/// So many are named, and the rest counted.
const NAMED: usize = 3;

impl Atlas {
    /// What [`save`](Self::save) would leave out, since the format cannot hold it or its usual reader does not take it.
    pub fn save_warnings(&self, path: impl AsRef<Path>, format: Format) -> Vec<String> {
        let path = path.as_ref();
        let is_plist = matches!(format, Format::Plist2 | Format::Plist3);
        let is_gdx = format == Format::Gdx;
        let mut losses = Vec::new();
        if is_gdx || format == Format::Plist2 {
            losses.extend(self.frames_with("the pivots", |frame| frame.pivot.is_some()));
        }
        if is_plist {
            losses.extend(
                self.frames_with("the nine-patch borders", |frame| frame.borders().is_some()),
            );
        }
        if !is_gdx {
            losses.extend(
                self.frames_with("the nine-patch padding", |frame| frame.padding().is_some()),
            );
        }
        if is_gdx || is_plist {
            losses.extend(self.lost_durations(is_plist));
        }
        if is_gdx {
            let others = self
                .tags
                .iter()
                .filter(|(tag, indices)| !self.is_indexed(tag, indices));
            let listed = listed(others.map(|(tag, _)| tag.as_str()));
            losses.extend(listed.map(|tags| {
                format!("the animations {tags}, whose frames are not named like run_1")
            }));
        }
        let named_scale = names::scale_in(&path.file_name().unwrap_or_default().to_string_lossy());
        if (is_gdx || is_plist) && named_scale.is_none() && self.scale() != 1.0 {
            losses.push(format!(
                "the scale, unless the file's name has @{}x",
                self.scale()
            ));
        }
        let mut warnings: Vec<String> = losses
            .iter()
            .map(|loss| format!("{format} cannot hold {loss}"))
            .collect();
        // Sprites that say nothing have a scale of 1, and the name is the way to give them another.
        if let Some(named) =
            named_scale.filter(|named| self.scale() > 1.0 && *named != self.scale())
        {
            warnings.push(format!(
                "the sprites are @{0}x, and the name makes them @{named}x; to keep their scale, put @{0}x in it",
                self.scale()
            ));
        }
        warnings.extend(
            self.split_animations()
                .filter(|_| format == Format::JsonHash),
        );
        warnings
            .iter()
            .map(|warning| format!("{}: {warning}", path.display()))
            .collect()
    }

    pub(super) fn lost_in_packing(&self) -> Vec<String> {
        let polygons = self.frames_with("the polygons", |frame| !frame.triangles.is_empty());
        let losses = polygons
            .into_iter()
            .chain(self.unread.iter().map(|what| format!("its {what}")));
        let place = self.files.first().map_or("an atlas", String::as_str);
        losses
            .map(|loss| format!("{place}: packing it again leaves out {loss}"))
            .collect()
    }

    fn frames_with(&self, what: &str, has_it: impl Fn(&Frame) -> bool) -> Option<String> {
        let frames = self.frames().iter().filter(|frame| has_it(frame));
        Some(format!("{what} of {}", listed(frames.map(Frame::name))?))
    }

    fn lost_durations(&self, keeps_animated: bool) -> Option<String> {
        let mut is_kept = vec![false; self.frames().len()];
        self.tags
            .iter()
            .flat_map(|(_, indices)| indices)
            .for_each(|index| is_kept[*index] = keeps_animated);
        let frames = self.frames().iter().zip(is_kept);
        let lost = frames.filter(|(frame, is_kept)| frame.duration.is_some() && !is_kept);
        Some(format!(
            "the durations of {}",
            listed(lost.map(|(frame, _)| frame.name()))?
        ))
    }

    /// Whether libGDX finds these frames, in this order, by the tag's name.
    fn is_indexed(&self, tag: &str, indices: &[usize]) -> bool {
        let keys: Vec<_> = indices
            .iter()
            .map(|index| names::split_index(&self.frames()[*index].name))
            .collect();
        keys.iter().all(|(name, _)| *name == tag) && keys.is_sorted_by(|a, b| a < b)
    }

    fn split_animations(&self) -> Option<String> {
        let page = |index: &usize| self.frames()[*index].page;
        let split = self
            .tags
            .iter()
            .filter(|(_, indices)| indices.iter().any(|index| page(index) != page(&indices[0])));
        Some(format!(
            "the animations {} lie on several pages; in Pixi, play them with AnimatedSprite.fromFrames",
            listed(split.map(|(tag, _)| tag.as_str()))?
        ))
    }
}

fn listed<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<String> {
    let first: Vec<String> = names
        .by_ref()
        .take(NAMED)
        .map(|name| format!("{name:?}"))
        .collect();
    let rest = match names.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    (!first.is_empty()).then(|| first.join(", ") + &rest)
}
