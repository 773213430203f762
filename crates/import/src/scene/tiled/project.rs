//! The classes of a Tiled project, whose members an object has without its file saying so.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value as Json;

use super::properties::{PropertyList, typed};
use crate::scene::level::files::{Files, beside};
use crate::scene::level::json;
use crate::scene::level::object::{Properties, Value, merge, value_of_json};
use vastmap_core::base::error::{At, Error, Result};

const EXTENSION: &str = "tiled-project";
/// Classes within classes could otherwise multiply without end.
const MOST_MEMBERS: usize = 1 << 14;
const DEEPEST_CLASS: usize = 16;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ProjectFile {
    folders: Vec<String>,
    property_types: Vec<PropertyType>,
}

#[derive(Deserialize)]
struct PropertyType {
    name: String,
    #[serde(default)]
    members: Vec<Member>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Member {
    name: String,
    #[serde(default)]
    r#type: String,
    #[serde(default)]
    value: Json,
    #[serde(default)]
    property_type: String,
}

#[derive(Default)]
pub(super) struct Classes(FxHashMap<String, Vec<Member>>);

impl Classes {
    /// A map does not name its project. That is the nearest one above it that has it in its folders.
    pub(super) fn around(map: &Path, files: &mut Files<'_>) -> Result<Self> {
        let map = beside(
            &std::path::absolute(map)?,
            &map.file_name().unwrap_or_default().to_string_lossy(),
        );
        for folder in map.ancestors().skip(1) {
            let mut owners = Vec::new();
            for path in projects_in(folder) {
                let project: ProjectFile = files
                    .text(&path)
                    .and_then(|text| json::parse(&text, files.room()))
                    .at(path.display())?;
                if folder == map.parent().unwrap_or(folder)
                    || project
                        .folders
                        .iter()
                        .any(|own| map.starts_with(beside(&path, own)))
                {
                    owners.push((path, project.property_types));
                }
            }
            owners.retain(|(_, types)| !types.is_empty());
            if let [(first, _), (second, _), ..] = &owners[..] {
                let [first, second] = [first, second].map(|path| path.display());
                return Err(Error::unsupported(format!(
                    "both {first} and {second} may give its objects' classes; move one away"
                )));
            }
            if let Some((_, types)) = owners.pop() {
                return Ok(Self(
                    types
                        .into_iter()
                        .map(|class| (class.name, class.members))
                        .collect(),
                ));
            }
        }
        Ok(Self::default())
    }

    /// The properties of an object of a class, from the lists that it inherits from and its own.
    pub(super) fn resolve<'a>(
        &self,
        class: &str,
        lists: impl Iterator<Item = &'a PropertyList>,
    ) -> Result<Properties> {
        let mut left = MOST_MEMBERS;
        let mut properties = Vec::new();
        let mut classes = Vec::new();
        for list in lists {
            merge(&mut properties, &list.values);
            classes.extend(&list.classes);
        }
        for (name, class) in classes {
            if let Some((_, Value::Class(members))) =
                properties.iter_mut().find(|(own, _)| own == name)
            {
                *members = self.complete(class, std::mem::take(members), 0, &mut left)?;
            }
        }
        self.complete(class, properties, 0, &mut left)
    }

    /// Adds the members that `own` lacks, and gives the others their types, which JSON leaves out within a class.
    fn complete(
        &self,
        class: &str,
        own: Properties,
        depth: usize,
        left: &mut usize,
    ) -> Result<Properties> {
        let Some(members) = self.0.get(class) else {
            return Ok(own);
        };
        *left = left
            .checked_sub(members.len())
            .filter(|_| depth <= DEEPEST_CLASS)
            .ok_or_else(|| {
                Error::limit(format!(
                    "the class '{}' holds itself, or over {MOST_MEMBERS} members; mend it in Tiled",
                    class.escape_debug()
                ))
            })?;
        let mut properties = members
            .iter()
            .map(|member| (member.name.clone(), value_of_json(member.value.clone())))
            .collect();
        merge(&mut properties, &own);
        for (member, (_, value)) in members.iter().zip(&mut properties) {
            *value = match (
                member.r#type.as_str(),
                std::mem::replace(value, Value::Null),
            ) {
                ("class", Value::Class(within)) => {
                    Value::Class(self.complete(&member.property_type, within, depth + 1, left)?)
                }
                ("class", Value::Null) => Value::Class(self.complete(
                    &member.property_type,
                    Vec::new(),
                    depth + 1,
                    left,
                )?),
                (kind @ ("color" | "file"), Value::String(text)) => typed(kind, &text),
                (kind @ ("float" | "object"), Value::Int(number)) => {
                    typed(kind, &number.to_string())
                }
                (_, value) => value,
            };
        }
        Ok(properties)
    }
}

fn projects_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut projects: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|own| own == EXTENSION) && path.is_file())
        .collect();
    // Such as the `._` files that macOS leaves on other file systems.
    projects.retain(|path| {
        !path
            .file_name()
            .unwrap_or_default()
            .as_encoded_bytes()
            .starts_with(b".")
    });
    projects.sort();
    projects
}
