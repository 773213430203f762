//! How one viewport sees one map.

use godot::classes::Viewport;
use godot::prelude::*;
use vastmap::View;

/// Screen pixels around the view, for what Godot moves later: snapping and interpolation.
const MARGIN: f32 = 4.0;

#[derive(Clone, Copy)]
pub(crate) struct Lens {
    /// From the world to physical pixels.
    to_screen: Transform2D,
    pub(crate) size: Vector2,
    /// The node's global transform.
    node: Transform2D,
    parallax: Vector2,
}

impl Lens {
    /// `None` if nothing can be seen through it.
    pub(crate) fn new(
        viewport: &Gd<Viewport>,
        canvas: Transform2D,
        node: Transform2D,
        parallax: Vector2,
    ) -> Option<Self> {
        let stretch = viewport.get_stretch_transform();
        let lens = Self {
            to_screen: stretch * viewport.get_global_canvas_transform() * canvas,
            size: stretch.basis_xform(viewport.get_visible_rect().size),
            node,
            parallax,
        };
        (lens.to_screen * node)
            .determinant()
            .is_normal()
            .then_some(lens)
    }

    /// The same, with its camera moved to a point of the world.
    pub(crate) fn looking_at(self, point: Vector2) -> Self {
        let to_screen = self.to_screen.translated_local(self.center() - point);
        Self { to_screen, ..self }
    }

    /// How far parallax moves the map in the world.
    pub(crate) fn shift(&self) -> Vector2 {
        self.center() * (Vector2::ONE - self.parallax)
    }

    /// The same, in the node's own coordinates.
    pub(crate) fn local_shift(&self) -> Vector2 {
        self.node.affine_inverse().basis_xform(self.shift())
    }

    pub(crate) fn view(&self) -> View {
        let margin = Vector2::splat(MARGIN);
        let place = self.node.translated(self.shift());
        let Transform2D { a, b, origin } = (self.to_screen * place).translated(margin);
        let matrix = [a.x, a.y, b.x, b.y, origin.x, origin.y].map(f64::from);
        let size = (self.size + 2.0 * margin).round();
        View::from_matrix(matrix, [size.x as u32, size.y as u32])
    }

    fn center(&self) -> Vector2 {
        self.to_screen.affine_inverse() * (self.size / 2.0)
    }
}
