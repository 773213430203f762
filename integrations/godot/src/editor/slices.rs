//! Keeps the maps of the open scenes' slices up to date.

use std::collections::BTreeMap;

use godot::classes::{EditorInterface, FileAccess};
use godot::prelude::*;

use super::command::{News, Watch};
use crate::recipe::VastMapSlice;

/// One watch for each map that is written, by its path.
#[derive(Default)]
pub(super) struct Slices(BTreeMap<String, Running>);

struct Running {
    arguments: Vec<String>,
    watch: Watch,
    /// While it is slicing.
    percent: Option<f64>,
}

/// A node with a slice that is ready to run.
struct User {
    node: Gd<Node>,
    slice: Gd<VastMapSlice>,
    arguments: Vec<String>,
}

impl Slices {
    pub(super) fn update(&mut self) {
        let users = users_by_map();
        self.0.retain(|map, running| {
            users
                .get(map)
                .is_some_and(|users| users.iter().any(|user| user.arguments == running.arguments))
        });
        for (map, users) in users {
            let running = self
                .0
                .entry(map.clone())
                .or_insert_with(|| Running::start(&users[0].arguments));
            let outcome = running.listen();
            if outcome == Some(Ok(()))
                && let Some(mut files) = EditorInterface::singleton().get_resource_filesystem()
            {
                files.update_file(&map);
            }
            for mut user in users {
                if user.arguments == running.arguments {
                    user.follow(&map, outcome.clone());
                } else {
                    user.set_error(Some(clash_at(&map)));
                }
            }
        }
    }

    /// That of the slice that has the furthest to go, if any is under way.
    pub(super) fn percent(&self) -> Option<f64> {
        self.0
            .values()
            .filter_map(|running| running.percent)
            .reduce(f64::min)
    }
}

impl Running {
    fn start(arguments: &[String]) -> Self {
        Self {
            arguments: arguments.to_vec(),
            watch: Watch::start(arguments),
            percent: Some(0.0),
        }
    }

    /// Returns how the last slice has ended, if one has since the last call.
    fn listen(&mut self) -> Option<Result<(), String>> {
        let mut outcome = None;
        for news in self.watch.news.try_iter() {
            match news {
                News::Percent(percent) => self.percent = Some(percent),
                News::Warning(text) => godot_warn!("{text}"),
                News::Failed(text) => {
                    godot_error!("{text}");
                    (outcome, self.percent) = (Some(Err(text)), None);
                }
                News::Sliced => (outcome, self.percent) = (Some(Ok(())), None),
            }
        }
        outcome
    }
}

impl User {
    fn follow(&mut self, map: &str, outcome: Option<Result<(), String>>) {
        if self.node.get("path").to_string() != map && FileAccess::file_exists(map) {
            self.node.set("path", &map.to_variant());
            EditorInterface::singleton().mark_scene_as_unsaved();
        }
        match outcome {
            Some(Ok(())) => {
                self.set_error(None);
                self.node.call("reload", &[]);
                self.slice.call_deferred("emit_signal", vslice!["sliced"]);
            }
            Some(Err(text)) => {
                self.slice
                    .call_deferred("emit_signal", vslice!["failed", text]);
                self.set_error(Some(text));
            }
            None => {}
        }
    }

    fn set_error(&mut self, error: Option<String>) {
        let before = std::mem::replace(&mut self.slice.bind_mut().error, error.clone());
        if before != error {
            self.node.update_configuration_warnings();
        }
    }
}

pub(super) fn clash_at(map: &str) -> String {
    format!(
        "two Slices write {map}, with other sources or options; clear the Map of one, and it gets its own"
    )
}

fn users_by_map() -> BTreeMap<String, Vec<User>> {
    let mut users = BTreeMap::<String, Vec<_>>::new();
    for (_, node) in crate::stage::nodes() {
        let node = node.upcast::<Node>();
        let Ok(mut slice) = node.get("slice").try_to::<Gd<VastMapSlice>>() else {
            continue;
        };
        // A node that was deleted lives on in the undo history.
        if !node.is_inside_tree() {
            continue;
        }
        let fresh = slice.bind().fresh_map(|name| users.contains_key(name));
        if let Some(map) = fresh {
            let mut slice = slice.bind_mut();
            (slice.map, slice.is_named_by_editor) = (map, true);
        }
        let (map, arguments) = (slice.bind().map.to_string(), slice.bind().arguments());
        if let Some(arguments) = arguments {
            users.entry(map).or_default().push(User {
                node,
                slice,
                arguments,
            });
        }
    }
    users
}
