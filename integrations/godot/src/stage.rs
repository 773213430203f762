//! The one stage that every node is on, and the object that runs it once a frame.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use godot::classes::{Engine, Light2D, ProjectSettings, RenderingServer, Viewport};
use godot::prelude::*;
use vastmap::{Alpha, CameraId, MapId, MapSettings, MapSource};

use crate::node::VastMap2D;
use crate::textures::Texture;
use crate::values::mebibytes;
use crate::viewports::{self, Survey};

/// A project setting, for all maps together. Zero is the default.
const BUDGET_SETTING: &str = "vastmap/budget_mib";

pub(crate) type Stage = vastmap::Stage<Texture>;

/// It is never locked while a script runs.
static SHARED: Mutex<Option<Shared>> = Mutex::new(None);

struct Shared {
    stage: Stage,
    nodes: BTreeMap<MapId, InstanceId>,
    driver: Option<InstanceId>,
}

/// A node's place on the stage, which it gives up when it goes.
pub(crate) struct StagedMap(pub(crate) MapId);

fn lock() -> MutexGuard<'static, Option<Shared>> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with_shared<R>(work: impl FnOnce(&mut Shared) -> R) -> R {
    work(lock().get_or_insert_with(|| Shared {
        stage: Stage::builder().alpha(Alpha::Spread).build(),
        nodes: BTreeMap::new(),
        driver: None,
    }))
}

pub(crate) fn with_stage<R>(work: impl FnOnce(&mut Stage) -> R) -> R {
    with_shared(|shared| work(&mut shared.stage))
}

/// A path may outlive the stage.
pub(crate) fn drop_path(path: vastmap::PathId) {
    if let Some(shared) = &mut *lock() {
        shared.stage.drop_path(path);
    }
}

/// Makes every node let go of its map, and ends the stage.
pub(crate) fn close() {
    for (_, mut node) in nodes() {
        node.bind_mut().leave_stage();
    }
    let driver = lock().take().and_then(|shared| shared.driver);
    if let Some(driver) = driver.and_then(|id| Gd::<VastMapStage>::try_from_instance_id(id).ok()) {
        driver.free();
    }
}

/// What the tree has that matters to a map, as of now.
pub(crate) fn survey() -> Survey {
    let driver = with_shared(|shared| shared.driver)
        .and_then(|id| Gd::<VastMapStage>::try_from_instance_id(id).ok());
    driver.map_or_else(Survey::take, |mut driver| driver.bind_mut().survey())
}

pub(crate) fn nodes() -> Vec<(MapId, Gd<VastMap2D>)> {
    let ids = lock()
        .as_ref()
        .map(|shared| shared.nodes.clone())
        .unwrap_or_default();
    let alive = ids
        .into_iter()
        .filter_map(|(map, id)| Some((map, Gd::try_from_instance_id(id).ok()?)));
    alive.collect()
}

impl StagedMap {
    pub(crate) fn new(node: InstanceId) -> Self {
        with_shared(|shared| {
            let map = shared.stage.add(MapSettings::new(MapSource::default()));
            shared.nodes.insert(map, node);
            shared.driver.get_or_insert_with(|| {
                let mut driver = VastMapStage::new_alloc();
                // A scene may be made on another thread.
                driver.call_deferred("_start", &[]);
                driver.instance_id()
            });
            Self(map)
        })
    }
}

impl Drop for StagedMap {
    fn drop(&mut self) {
        if let Some(shared) = &mut *lock() {
            shared.stage.remove(self.0);
            shared.nodes.remove(&self.0);
        }
    }
}

#[derive(GodotClass)]
#[class(tool, init, internal, base = Object)]
struct VastMapStage {
    /// `None` when it has to be taken again.
    survey: Option<Survey>,
    /// Whether Godot has drawn since the last process frame.
    has_drawn: bool,
    base: Base<Object>,
}

#[godot_api]
impl VastMapStage {
    #[func(rename = _start)]
    fn start(&mut self) {
        let mut settings = ProjectSettings::singleton();
        if !settings.has_setting(BUDGET_SETTING) {
            settings.set_setting(BUDGET_SETTING, &0.to_variant());
        }
        settings.set_initial_value(BUDGET_SETTING, &0.to_variant());

        let own = self.base().clone();
        RenderingServer::singleton().connect("frame_pre_draw", &own.callable("_on_pre_draw"));
        if let Some(mut tree) = Engine::singleton()
            .get_main_loop()
            .filter(|main| main.is_class("SceneTree"))
        {
            tree.connect("node_added", &own.callable("_on_node_added"));
            tree.connect("physics_frame", &own.callable("_on_physics_frame"));
            tree.connect("process_frame", &own.callable("_on_process_frame"));
        }
        self.survey = None;
    }

    #[func(rename = _on_node_added)]
    fn on_node_added(&mut self, node: Gd<Node>) {
        if let Ok(light) = node.clone().try_cast::<Light2D>() {
            // A game may add lights on every frame, so these are not looked for again.
            if let Some(survey) = &mut self.survey {
                survey.note_light(light.instance_id());
            }
        } else if node.try_cast::<Viewport>().is_ok() {
            self.survey = None;
        }
    }

    #[func(rename = _on_physics_frame)]
    fn on_physics_frame(&self) {
        for (_, mut node) in nodes() {
            node.bind_mut().note_tick();
        }
    }

    // Godot draws nothing when it is headless, minimised or idle in the editor, and loading goes on.
    #[func(rename = _on_process_frame)]
    fn on_process_frame(&mut self) {
        if !std::mem::take(&mut self.has_drawn) {
            run_frame(&self.survey());
        }
    }

    // The cameras are final by now, so no map lags them.
    #[func(rename = _on_pre_draw)]
    fn on_pre_draw(&mut self) {
        self.has_drawn = true;
        run_frame(&self.survey());
    }

    fn survey(&mut self) -> Survey {
        self.survey.get_or_insert_with(Survey::take).clone()
    }
}

fn run_frame(survey: &Survey) {
    let mut nodes: BTreeMap<_, _> = nodes().into_iter().collect();
    for node in nodes.values_mut() {
        node.bind_mut().aim(survey);
    }
    let budget = ProjectSettings::singleton()
        .get_setting(BUDGET_SETTING)
        .try_to::<u32>()
        .ok();
    let screen = viewports::screen_camera();
    let events = with_stage(|stage| {
        stage.set_budget(budget.filter(|budget| *budget > 0).map(mebibytes));
        // It stands in for the preloads of a node that is not in the tree.
        if let Some(camera) = screen {
            stage.set_camera(CameraId::MAIN, camera);
        }
        stage.update(Texture::of);
        stage.take_events()
    });
    for node in nodes.values_mut() {
        node.bind_mut().draw_tiles(survey);
    }
    for event in events {
        if let Some(node) = nodes.get_mut(&event.map()) {
            node.bind_mut().announce(event);
        }
    }
    for node in nodes.values_mut() {
        node.bind_mut().follow_outlines();
    }
}
