//! A slice's options, once the defaults and the input have filled the gaps.

use std::fmt::Display;

use super::pipeline::Outcome;
use crate::encode::Encoding;
use vastmap_core::base::halve::Halving;
use vastmap_core::base::names::Filter;
use vastmap_core::codec::TileFormat;
use vastmap_core::grid::Pyramid;
use vastmap_map::parts::{Description, channels};
use vastmap_map::{Layout, Levels, Manifest, Map};

pub(super) struct Recipe {
    pub(super) pyramid: Pyramid,
    pub(super) layout: Layout,
    pub(super) encoding: Encoding,
    pub(super) filter: Filter,
    pub(super) is_data: bool,
    pub(super) channels: Vec<String>,
}

impl Recipe {
    /// For the picture and then each channel: what it has where there is nothing, and how it is halved.
    pub(super) fn planes(&self) -> impl Iterator<Item = ([u8; 4], Halving)> {
        let of_channels = self.channels.iter().map(|name| {
            (
                channels::neutral(name),
                channels::halving(name, self.filter),
            )
        });
        [([0; 4], Halving::new(self.filter, self.is_data))]
            .into_iter()
            .chain(of_channels)
    }

    pub(super) fn manifest(&self, outcome: &Outcome, parts: Option<Description>) -> Manifest {
        let pyramid = self.pyramid;
        Manifest {
            vastmap: Manifest::version_for(
                self.layout,
                pyramid.gutter(),
                self.encoding.format,
                parts.is_some() || !self.channels.is_empty(),
            ),
            layout: self.layout.to_string(),
            width: pyramid.width(),
            height: pyramid.height(),
            tile_size: pyramid.tile_size(),
            gutter: pyramid.gutter(),
            levels: pyramid.levels(),
            format: self.encoding.format.to_string(),
            quality: self.stated_quality(),
            filter: self.filter.to_string(),
            opaque: outcome.opaque,
            data: self.is_data,
            origin: pyramid.map_origin(),
            channels: self.channels.clone(),
            parts,
            content_id: Some(format!("{:032x}", outcome.content_id)),
            hashes_at: None,
            hashes: None,
        }
    }

    /// A JPEG map is known to be lossy.
    fn stated_quality(&self) -> Option<u8> {
        self.encoding
            .quality
            .filter(|_| self.encoding.format != TileFormat::Jpeg)
    }

    /// How they differ from those of the map that the slice replaces, since it is easy to forget one.
    pub(super) fn changes_from(&self, old: &Map, parts: Option<&Description>) -> Option<String> {
        let before = old.pyramid();
        let has_levels =
            old.layout() == Some(self.layout) && self.layout.traits().levels == Levels::Chosen;
        let is_same_format = old.format() == Some(self.encoding.format);
        let changes = [
            change("layout", old.layout(), self.layout),
            change(
                "tile size",
                Some(before.tile_size()),
                self.pyramid.tile_size(),
            ),
            change("gutter", Some(before.gutter()), self.pyramid.gutter()),
            change("format", old.format(), self.encoding.format),
            change(
                "quality",
                is_same_format.then(|| quality(old.quality())),
                quality(self.stated_quality()),
            ),
            change("filter", old.filter(), self.filter),
            change("data", Some(old.is_data()), self.is_data),
            change(
                "channels",
                Some(listed(old.channels())),
                listed(&self.channels),
            ),
            (old.object_count() > 0 && parts.is_none_or(|parts| parts.objects.is_none()))
                .then(|| "objects (now none)".into()),
            (old.prop_count() > 0 && parts.is_none_or(|parts| parts.props.is_none()))
                .then(|| "props (now none)".into()),
            (old.has_solid() && parts.is_none_or(|parts| !parts.solid))
                .then(|| "solid ground (now none)".into()),
            change(
                "levels",
                has_levels.then(|| levels(before)),
                levels(self.pyramid),
            ),
        ];
        let changes: Vec<String> = changes.into_iter().flatten().collect();
        (!changes.is_empty()).then(|| {
            format!(
                "the map there was sliced with other options: {}",
                changes.join(", ")
            )
        })
    }
}

fn change<T: PartialEq + Display>(option: &str, old: Option<T>, new: T) -> Option<String> {
    old.filter(|old| *old != new)
        .map(|old| format!("{option} {old} (now {new})"))
}

fn quality(quality: Option<u8>) -> String {
    quality.map_or("none".into(), |quality| quality.to_string())
}

fn levels(pyramid: Pyramid) -> String {
    pyramid
        .top()
        .map_or_else(|| pyramid.levels().to_string(), |_| "all".into())
}

fn listed(names: &[String]) -> String {
    if names.is_empty() {
        "none".into()
    } else {
        names.join(" and ")
    }
}
