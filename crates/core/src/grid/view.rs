//! The camera.

use crate::base::image::Region;

/// A rectangle given by its edges, with y down. Neighbours share an edge exactly, which a position and a size cannot.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    /// The least x.
    pub left: f64,
    /// The least y.
    pub top: f64,
    /// The greatest x.
    pub right: f64,
    /// The greatest y.
    pub bottom: f64,
}

impl Rect {
    /// The square that reaches `radius` from a point in each direction.
    pub fn square([x, y]: [f64; 2], radius: f64) -> Self {
        Self {
            left: x - radius,
            top: y - radius,
            right: x + radius,
            bottom: y + radius,
        }
    }

    /// The distance from left to right.
    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    /// The distance from top to bottom.
    pub fn height(&self) -> f64 {
        self.bottom - self.top
    }

    /// The middle.
    pub fn center(&self) -> [f64; 2] {
        [
            self.left.midpoint(self.right),
            self.top.midpoint(self.bottom),
        ]
    }

    /// The corners, clockwise from the top left.
    pub fn corners(&self) -> [[f64; 2]; 4] {
        [
            [self.left, self.top],
            [self.right, self.top],
            [self.right, self.bottom],
            [self.left, self.bottom],
        ]
    }

    /// `[x, y, width, height]`, as most engines take a rectangle.
    pub fn to_f32(&self) -> [f32; 4] {
        [self.left, self.top, self.width(), self.height()].map(|value| value as f32)
    }

    /// The same map rectangle in a y-up world whose origin is the map's bottom-left corner, as
    /// `[x, y, width, height]` of its bottom-left corner.
    pub fn to_y_up(&self, map_height: u32) -> [f64; 4] {
        [
            self.left,
            f64::from(map_height) - self.bottom,
            self.width(),
            self.height(),
        ]
    }

    #[doc(hidden)]
    pub fn around(points: [[f64; 2]; 4]) -> Self {
        let fold = |axis: usize, pick: fn(f64, f64) -> f64| {
            points.iter().map(|p| p[axis]).fold(points[0][axis], pick)
        };
        Self {
            left: fold(0, f64::min),
            top: fold(1, f64::min),
            right: fold(0, f64::max),
            bottom: fold(1, f64::max),
        }
    }

    #[doc(hidden)]
    pub fn span(&self, axis: usize) -> (f64, f64) {
        if axis == 0 {
            (self.left, self.right)
        } else {
            (self.top, self.bottom)
        }
    }

    #[doc(hidden)]
    pub fn grown(self, by: f64) -> Self {
        Self {
            left: self.left - by,
            top: self.top - by,
            right: self.right + by,
            bottom: self.bottom + by,
        }
    }

    /// The rectangle around this one and its copy moved by (dx, dy).
    #[doc(hidden)]
    pub fn swept(self, [dx, dy]: [f64; 2]) -> Self {
        Self {
            left: self.left + dx.min(0.0),
            top: self.top + dy.min(0.0),
            right: self.right + dx.max(0.0),
            bottom: self.bottom + dy.max(0.0),
        }
    }

    #[doc(hidden)]
    pub fn joined(self, other: Self) -> Self {
        Self::around([
            [self.left, self.top],
            [self.right, self.bottom],
            [other.left, other.top],
            [other.right, other.bottom],
        ])
    }

    /// Changes each edge, given its axis.
    #[doc(hidden)]
    pub fn map(self, change: impl Fn(f64, usize) -> f64) -> Self {
        Self {
            left: change(self.left, 0),
            top: change(self.top, 1),
            right: change(self.right, 0),
            bottom: change(self.bottom, 1),
        }
    }

    /// Its width or height is negative if the two do not meet.
    #[doc(hidden)]
    pub fn cut_to(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    #[doc(hidden)]
    pub fn touches(&self, other: &Self) -> bool {
        self.left <= other.right
            && other.left <= self.right
            && self.top <= other.bottom
            && other.top <= self.bottom
    }

    #[doc(hidden)]
    pub fn moved(self, by: [f64; 2]) -> Self {
        self.map(|edge, axis| edge + by[axis])
    }

    #[doc(hidden)]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }
}

impl From<Region> for Rect {
    fn from(region: Region) -> Self {
        let (left, top) = (f64::from(region.x), f64::from(region.y));
        Self {
            left,
            top,
            right: left + f64::from(region.width),
            bottom: top + f64::from(region.height),
        }
    }
}

/// What a camera sees. Map coordinates are full-resolution pixels with y down; screen coordinates are physical pixels
/// from the viewport's top left.
///
/// The centre may be anywhere, also off the map. A view sees nothing if its zoom is not positive, its viewport is empty or
/// one of its numbers is not finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    center: [f64; 2],
    zoom: f64,
    viewport: [u32; 2],
    rotation: f64,
    /// The rotation's sine and cosine.
    turn: (f64, f64),
    velocity: Option<[f64; 2]>,
}

impl View {
    /// A view of the map point `center`, at `zoom` screen pixels per map pixel, in a viewport of that many physical
    /// pixels.
    pub fn new(center: [f64; 2], zoom: f64, viewport: [u32; 2]) -> Self {
        Self {
            center,
            zoom,
            viewport,
            rotation: 0.0,
            turn: (0.0, 1.0),
            velocity: None,
        }
    }

    /// The view that shows the whole of a map of this size.
    pub fn fit(map_size: [u32; 2], viewport: [u32; 2]) -> Self {
        let zoom = |axis: usize| f64::from(viewport[axis]) / f64::from(map_size[axis]);
        Self::new(
            map_size.map(|side| f64::from(side) / 2.0),
            zoom(0).min(zoom(1)),
            viewport,
        )
    }

    /// Like [`new`](Self::new), with `center` measured upwards from the map's bottom-left corner.
    pub fn y_up([x, y]: [f64; 2], zoom: f64, viewport: [u32; 2], map_height: u32) -> Self {
        Self::new([x, f64::from(map_height) - y], zoom, viewport)
    }

    /// The view of a cocos-style scroll view, whose `offset` is where the map's bottom-left corner lies, in screen
    /// pixels from the viewport's bottom left with y up. It goes negative as the player scrolls right and up.
    pub fn from_scroll_offset(
        offset: [f64; 2],
        zoom: f64,
        viewport: [u32; 2],
        map_height: u32,
    ) -> Self {
        let center = [0, 1].map(|axis| (f64::from(viewport[axis]) / 2.0 - offset[axis]) / zoom);
        Self::y_up(center, zoom, viewport, map_height)
    }

    /// An upright view around what an engine's camera sees, however that is turned, mirrored or stretched. The matrix
    /// `[a, b, c, d, x0, y0]` takes the map point (x, y) to the physical pixel (a·x + c·y + x0, b·x + d·y + y0). Place each
    /// quad's `world` through the engine, since its `screen` is that of the upright view.
    pub fn from_matrix([a, b, c, d, x0, y0]: [f64; 6], viewport: [u32; 2]) -> Self {
        // So that a zoom of 0.5 with f32's rounding in it still asks for level 1, and a viewport gains no pixel.
        const SLACK: f64 = 1e-6;
        let stretch = a.hypot(b).max(c.hypot(d));
        let round = two_to_the(stretch.log2().round());
        let zoom = if (stretch / round - 1.0).abs() < SLACK {
            round
        } else {
            stretch
        };
        let area = a * d - b * c;
        let [width, height] = viewport.map(f64::from);
        let x = width / 2.0 - x0;
        let y = height / 2.0 - y0;
        let center = [(d * x - c * y) / area, (a * y - b * x) / area];
        let extent = [
            d.abs() * width + c.abs() * height,
            b.abs() * width + a.abs() * height,
        ];
        Self::new(
            center,
            zoom,
            extent.map(|side| (side / area.abs() * zoom * (1.0 - 2.0 * SLACK)).ceil() as u32),
        )
    }

    /// Turns the camera clockwise by `radians`, so that the map appears turned the other way.
    #[must_use]
    pub fn with_rotation(self, radians: f64) -> Self {
        Self {
            rotation: radians,
            turn: radians.sin_cos(),
            ..self
        }
    }

    /// Tells the streamer how the centre moves, in map pixels a second, instead of letting it estimate that.
    #[must_use]
    pub fn with_velocity(self, velocity: [f64; 2]) -> Self {
        Self {
            velocity: velocity.iter().all(|v| v.is_finite()).then_some(velocity),
            ..self
        }
    }

    /// The map point in the middle of the viewport.
    pub fn center(&self) -> [f64; 2] {
        self.center
    }

    /// Screen pixels per map pixel.
    pub fn zoom(&self) -> f64 {
        self.zoom
    }

    /// The viewport's width and height in physical pixels.
    pub fn viewport(&self) -> [u32; 2] {
        self.viewport
    }

    /// The camera's clockwise turn in radians.
    pub fn rotation(&self) -> f64 {
        self.rotation
    }

    /// Where a map point appears on the screen.
    pub fn to_screen(&self, point: [f64; 2]) -> [f64; 2] {
        let (sin, cos) = self.turn;
        let [x, y] = [0, 1].map(|axis| (point[axis] - self.center[axis]) * self.zoom);
        let [width, height] = self.viewport.map(f64::from);
        [
            x * cos + y * sin + width / 2.0,
            y * cos - x * sin + height / 2.0,
        ]
    }

    /// The map point under a screen point.
    pub fn to_map(&self, point: [f64; 2]) -> [f64; 2] {
        let (sin, cos) = self.turn;
        let [x, y] =
            [0, 1].map(|axis| (point[axis] - f64::from(self.viewport[axis]) / 2.0) / self.zoom);
        [
            x * cos - y * sin + self.center[0],
            x * sin + y * cos + self.center[1],
        ]
    }

    /// The smallest upright map rectangle around what the camera sees.
    pub fn bounds(&self) -> Rect {
        let [right, bottom] = self.viewport.map(f64::from);
        Rect::around(
            Rect {
                left: 0.0,
                top: 0.0,
                right,
                bottom,
            }
            .corners()
            .map(|corner| self.to_map(corner)),
        )
    }

    #[doc(hidden)]
    pub fn velocity(&self) -> Option<[f64; 2]> {
        self.velocity
    }

    #[doc(hidden)]
    pub fn zoomed(self, zoom: f64) -> Self {
        Self { zoom, ..self }
    }

    #[doc(hidden)]
    pub fn is_usable(&self) -> bool {
        // Beyond these, f64 no longer tells one map pixel from the next.
        self.center.iter().all(|at| at.abs() < 1e15)
            && (1e-15..1e15).contains(&self.zoom)
            && self.rotation.is_finite()
            && !self.viewport.contains(&0)
    }
}

/// Exact for whole numbers, as `exp2` is. That brings a table which is a fiftieth of a page's first download.
pub fn two_to_the(power: f64) -> f64 {
    if power.is_infinite() {
        return power.exp();
    }
    2f64.powi(power as i32) * (power.fract() * std::f64::consts::LN_2).exp()
}
