//! A painting program's tree of layers.

use super::plane::PlaneSource;
use crate::scene::blend::{Blend, Color, Weighting};

/// The canvas's size, and the layers from the bottom up.
pub(crate) type Tree = ([u32; 2], Vec<Layer>);

/// A blend mode, or what a refusal calls one that is not drawn.
pub(crate) type Mode = Result<Blend, String>;

#[derive(Clone)]
pub(crate) struct Layer {
    pub(crate) name: String,
    pub(crate) is_visible: bool,
    pub(crate) opacity: f32,
    /// An opacity that leaves its effects alone.
    pub(crate) fill: f32,
    pub(crate) mode: Mode,
    pub(crate) weighting: Weighting,
    /// Whether it shows only on the first layer below it that is not clipped.
    pub(crate) is_clipped: bool,
    /// Whether it shows only on all that is below it in its group.
    pub(crate) inherits_alpha: bool,
    pub(crate) masks: Vec<Mask>,
    /// Or what a refusal calls one that is not drawn.
    pub(crate) effects: Result<Effects, String>,
    /// What else it has that is not drawn.
    pub(crate) obstacle: Option<String>,
    pub(crate) content: Content,
}

#[derive(Clone)]
pub(crate) enum Content {
    Pixels(PlaneSource),
    /// From the bottom up. Unless it is isolated, its layers blend with what is under the group.
    Group {
        layers: Vec<Layer>,
        is_isolated: bool,
    },
}

/// Its alpha multiplies its layer's.
#[derive(Clone)]
pub(crate) struct Mask {
    pub(crate) plane: PlaneSource,
    pub(crate) outside: f32,
}

/// Each kind from the bottom up.
#[derive(Clone, Default)]
pub(crate) struct Effects {
    pub(crate) overlays: Vec<Overlay>,
    pub(crate) strokes: Vec<Stroke>,
    /// Whether the overlays colour the layer before it is blended, rather than what the blending makes.
    pub(crate) are_grouped: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Overlay {
    /// Its alpha is the effect's opacity.
    pub(crate) color: Color,
    pub(crate) blend: Blend,
}

#[derive(Clone, Copy)]
pub(crate) struct Stroke {
    pub(crate) paint: Overlay,
    pub(crate) width: f32,
    pub(crate) position: Position,
}

/// Which side of its layer's edge a stroke lies on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Position {
    Outside,
    Inside,
    Centre,
}

impl Layer {
    /// Visible, and with nothing that changes its look.
    pub(crate) fn plain(name: &str, content: Content) -> Self {
        Self {
            name: name.to_owned(),
            is_visible: true,
            opacity: 1.0,
            fill: 1.0,
            mode: Ok(Blend::Normal),
            weighting: Weighting::Standard,
            is_clipped: false,
            inherits_alpha: false,
            masks: Vec::new(),
            effects: Ok(Effects::default()),
            obstacle: None,
            content,
        }
    }

    /// A visible copy with other content.
    pub(super) fn shown_with(&self, content: Content) -> Self {
        Self {
            name: self.name.clone(),
            is_visible: true,
            mode: self.mode.clone(),
            masks: self.masks.clone(),
            effects: self.effects.clone(),
            obstacle: self.obstacle.clone(),
            content,
            ..*self
        }
    }
}

impl Effects {
    pub(crate) fn is_empty(&self) -> bool {
        self.overlays.is_empty() && self.strokes.is_empty()
    }
}

/// Whether a visible layer has an opacity, a blend mode or an effect, which the file's flattened picture then has in its values.
pub(crate) fn have_looks(layers: &[Layer]) -> bool {
    layers.iter().filter(|layer| layer.is_visible).any(|layer| {
        let within = matches!(&layer.content, Content::Group { layers, .. } if have_looks(layers));
        let is_plain_mode = layer
            .mode
            .as_ref()
            .is_ok_and(|blend| *blend == Blend::Normal || blend.is_shaping());
        within
            || layer.opacity * layer.fill < 1.0
            || !is_plain_mode
            || !layer.effects.as_ref().is_ok_and(Effects::is_empty)
    })
}
