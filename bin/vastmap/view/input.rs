//! Turns the mouse, the touchpad, fingers and keys into camera movement and commands.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use winit::event::{
    ElementState, KeyEvent, MouseButton, MouseScrollDelta, Touch, TouchPhase, WindowEvent,
};
use winit::keyboard::{Key, KeyCode, NamedKey, PhysicalKey};

use super::camera::Camera;

pub const HELP: &[&str] = &[
    "drag, arrows, WASD  pan",
    "wheel, + -          zoom",
    "Home                the whole map",
    "0                   actual size",
    "1 to 9              show or hide a stacked map",
    "F                   a figure, which the arrows or a click walk",
    "G                   solid ground",
    "B                   objects",
    "C                   the next channel",
    "N                   nearest filtering",
    "O or F3             debug overlay",
    "P or F12            save a screenshot",
    "H or F1             this help",
    "Esc                 quit",
    "Drop a map, a picture or an atlas here to open it.",
];

/// A drag glides on at the speed of its last moments.
const FLICK: Duration = Duration::from_millis(80);

/// In pixels. A longer move is a drag.
const LONGEST_CLICK: f64 = 4.0;

pub enum Command {
    /// A digit from 1, with where the cursor is.
    Number(usize, [f64; 2]),
    ToggleFigure,
    ToggleObjects,
    ToggleWalls,
    Click([f64; 2]),
    NextChannel,
    ToggleFilter,
    ToggleOverlay,
    ToggleHelp,
    Screenshot,
    Quit,
}

#[derive(Default)]
pub struct Input {
    pub cursor: Option<[f64; 2]>,
    keys: HashSet<KeyCode>,
    control: bool,
    /// Where the button went down.
    pressed: Option<[f64; 2]>,
    trail: VecDeque<(Instant, [f64; 2])>,
    fingers: BTreeMap<u64, [f64; 2]>,
}

impl Input {
    pub fn handle(&mut self, event: &WindowEvent, camera: &mut Camera) -> Option<Command> {
        let at = self.cursor.unwrap_or(camera.middle());
        match *event {
            WindowEvent::CursorMoved { position, .. } => {
                if let Some(from) = self.cursor.replace(position.into()).filter(|_| camera.held) {
                    self.drag(camera, [from[0] - position.x, from[1] - position.y]);
                }
            }
            WindowEvent::CursorLeft { .. } if !camera.held => self.cursor = None,
            WindowEvent::MouseInput {
                state,
                button: MouseButton::Left | MouseButton::Middle,
                ..
            } => {
                self.hold(camera, state.is_pressed());
                let from = std::mem::replace(&mut self.pressed, state.is_pressed().then_some(at))?;
                return ((from[0] - at[0]).hypot(from[1] - at[1]) < LONGEST_CLICK)
                    .then_some(Command::Click(at));
            }
            WindowEvent::MouseWheel {
                delta: MouseScrollDelta::LineDelta(across, lines),
                ..
            } => {
                camera.pan([f64::from(across) * -40.0, 0.0]);
                camera.zoom_by(f64::from(lines) / 4.0, at);
            }
            WindowEvent::MouseWheel {
                delta: MouseScrollDelta::PixelDelta(by),
                ..
            } if self.control => camera.zoom_by(by.y / 200.0, at),
            WindowEvent::MouseWheel {
                delta: MouseScrollDelta::PixelDelta(by),
                ..
            } => camera.pan([-by.x, -by.y]),
            WindowEvent::PinchGesture { delta, .. } if delta > -1.0 => {
                camera.zoom_by((1.0 + delta).log2(), at)
            }
            WindowEvent::Touch(touch) => self.touch(camera, touch),
            WindowEvent::ModifiersChanged(modifiers) => {
                self.control = modifiers.state().control_key()
            }
            WindowEvent::Focused(false) => (self.keys, camera.steering) = Default::default(),
            WindowEvent::KeyboardInput {
                ref event,
                is_synthetic: false,
                ..
            } => return self.key(camera, event, at),
            _ => {}
        }
        None
    }

    fn drag(&mut self, camera: &mut Camera, by: [f64; 2]) {
        camera.pan(by);
        self.trail.retain(|(when, _)| when.elapsed() < FLICK);
        self.trail.push_back((Instant::now(), by));
    }

    fn hold(&mut self, camera: &mut Camera, held: bool) {
        let recent = self
            .trail
            .drain(..)
            .filter(|(when, _)| !held && when.elapsed() < FLICK);
        camera.glide = recent
            .fold([0.0; 2], |[x, y], (_, [dx, dy])| [x + dx, y + dy])
            .map(|way| way / FLICK.as_secs_f64());
        camera.held = held;
    }

    fn touch(
        &mut self,
        camera: &mut Camera,
        Touch {
            id,
            phase,
            location,
            ..
        }: Touch,
    ) {
        let to: [f64; 2] = location.into();
        let from = match phase {
            TouchPhase::Started | TouchPhase::Moved => self.fingers.insert(id, to),
            TouchPhase::Ended | TouchPhase::Cancelled => self.fingers.remove(&id).and(None),
        };
        let Some(from) = from else {
            return self.hold(camera, !self.fingers.is_empty());
        };
        let count = self.fingers.len() as f64;
        self.drag(camera, [0, 1].map(|axis| (from[axis] - to[axis]) / count));
        if let Some((_, &other)) = self.fingers.iter().find(|(finger, _)| **finger != id) {
            let apart = |point: [f64; 2]| (point[0] - other[0]).hypot(point[1] - other[1]).max(1.0);
            camera.zoom_by(
                (apart(to) / apart(from)).log2(),
                [0, 1].map(|axis| to[axis].midpoint(other[axis])),
            );
        }
    }

    fn key(&mut self, camera: &mut Camera, event: &KeyEvent, at: [f64; 2]) -> Option<Command> {
        if let PhysicalKey::Code(code) = event.physical_key {
            let _ = if event.state.is_pressed() {
                self.keys.insert(code)
            } else {
                self.keys.remove(&code)
            };
            let down =
                |keys: [KeyCode; 2]| f64::from(keys.iter().any(|key| self.keys.contains(key)));
            camera.steering = [
                down([KeyCode::ArrowRight, KeyCode::KeyD])
                    - down([KeyCode::ArrowLeft, KeyCode::KeyA]),
                down([KeyCode::ArrowDown, KeyCode::KeyS]) - down([KeyCode::ArrowUp, KeyCode::KeyW]),
            ];
            // One frame's worth at once, so that a tap between two frames is not lost.
            camera.pan(
                camera
                    .steering
                    .map(|share| if event.repeat { 0.0 } else { share * 15.0 }),
            );
        }
        if event.state == ElementState::Released {
            return None;
        }
        match event.logical_key.as_ref() {
            Key::Character("+" | "=") => camera.zoom_by(0.5, at),
            Key::Character("-") => camera.zoom_by(-0.5, at),
            _ if event.repeat => {}
            Key::Named(NamedKey::Home) => camera.fit(),
            Key::Character("0") => camera.zoom_to(1.0, at),
            Key::Character(digit) if let Ok(number) = digit.parse() => {
                return Some(Command::Number(number, at));
            }
            Key::Character("f" | "F") => return Some(Command::ToggleFigure),
            Key::Character("b" | "B") => return Some(Command::ToggleObjects),
            Key::Character("g" | "G") => return Some(Command::ToggleWalls),
            Key::Character("c" | "C") => return Some(Command::NextChannel),
            Key::Character("n" | "N") => return Some(Command::ToggleFilter),
            Key::Character("o" | "O") | Key::Named(NamedKey::F3) => {
                return Some(Command::ToggleOverlay);
            }
            Key::Character("p" | "P") | Key::Named(NamedKey::F12) => {
                return Some(Command::Screenshot);
            }
            Key::Character("h" | "H" | "?") | Key::Named(NamedKey::F1) => {
                return Some(Command::ToggleHelp);
            }
            Key::Named(NamedKey::Escape) => return Some(Command::Quit),
            _ => {}
        }
        None
    }
}
