//! A camera in world space.

use super::affine::Affine;
use vastmap_core::grid::View;

/// Names a camera. The game chooses the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CameraId(pub u64);

impl CameraId {
    /// For a game with one camera.
    pub const MAIN: Self = Self(0);
}

/// What one camera sees of the world, however it is turned, mirrored or stretched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub(super) to_screen: Affine,
    pub(super) viewport: [u32; 2],
    pub(super) position: [f64; 2],
}

impl Camera {
    /// The matrix `[a, b, c, d, x0, y0]` takes the world's point (x, y) to (a·x + c·y + x0, b·x + d·y + y0), in physical pixels
    /// from the top left of a viewport of that many.
    pub fn new(to_screen: [f64; 6], viewport: [u32; 2]) -> Self {
        let to_screen = Affine(to_screen);
        Self {
            to_screen,
            viewport,
            position: to_screen
                .inverse()
                .apply(viewport.map(|side| f64::from(side) / 2.0)),
        }
    }

    /// Sets the point of the world that parallax and preloads take for its place. By default that is the middle of its view.
    #[must_use]
    pub fn with_position(self, position: [f64; 2]) -> Self {
        Self { position, ..self }
    }

    /// The viewport's width and height in physical pixels.
    pub fn viewport(&self) -> [u32; 2] {
        self.viewport
    }

    pub(super) fn moved_to(self, position: [f64; 2]) -> Self {
        let back = [
            self.position[0] - position[0],
            self.position[1] - position[1],
        ];
        Self {
            to_screen: Affine::translation(back).then(self.to_screen),
            position,
            ..self
        }
    }

    pub(super) fn area(&self) -> u64 {
        u64::from(self.viewport[0]) * u64::from(self.viewport[1])
    }

    pub(super) fn sees_anything(&self) -> bool {
        View::from_matrix(self.to_screen.0, self.viewport).is_usable()
    }
}

/// With the view's centre and zoom in the world's units.
impl From<View> for Camera {
    fn from(view: View) -> Self {
        let (sin, cos) = view.rotation().sin_cos();
        let (sin, cos) = (sin * view.zoom(), cos * view.zoom());
        let [x0, y0] = view.to_screen([0.0; 2]);
        Self::new([cos, -sin, sin, cos, x0, y0], view.viewport()).with_position(view.center())
    }
}
