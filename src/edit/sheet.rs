//! Paint with its place in the editor's coordinates, so that it can move to another version of its map.
//!
//! A canvas is one sheet, as large as its map. What a save has beyond that stays on the save's own sheets, which are
//! blank wherever a later sheet lies. So no two sheets have paint at one place, and they can be laid in any order.

use super::block::{ALPHA, Block, KEPT, Paint, SIDE, UNTOUCHED, on_ground};
use super::plane::Plane;
use super::tree::{Node, Place};
use vastmap_core::base::image::Region;

type Planes = [[u8; SIDE * SIDE]; 5];

#[derive(Clone)]
pub(super) struct Sheet {
    pub(super) size: [u32; 2],
    /// The pixel at which the editor's (0, 0) lies.
    pub(super) origin: [i64; 2],
    /// The paint where nothing is drawn.
    pub(super) blank: Paint,
    pub(super) root: Node,
}

/// Lays what is drawn on one sheet onto another.
struct Transfer<'a> {
    source: &'a Sheet,
    target: &'a Sheet,
    /// Where the two overlap, in each one's pixels.
    from: Region,
    to: Region,
}

impl Sheet {
    pub(super) fn place(&self) -> Place {
        Place::root(self.size)
    }

    pub(super) fn region(&self) -> Region {
        Region::new(0, 0, self.size[0], self.size[1])
    }

    pub(super) fn is_blank(&self) -> bool {
        self.root.is_all(self.blank, self.place(), self.region(), 0)
    }

    /// Takes what is drawn on the part of `source` that it covers. Returns the rest, if anything is drawn there.
    pub(super) fn take_from(&mut self, source: &Self) -> Option<Self> {
        let mut rest = source.clone();
        if let Some((from, to)) = source.part_under(self).zip(self.part_under(source)) {
            let transfer = Transfer {
                source,
                target: self,
                from,
                to,
            };
            self.root = transfer.onto(&self.root, self.place());
            rest.root = source.cleared(&source.root, source.place(), from);
        }
        Some(rest).filter(|rest| !rest.is_blank())
    }

    /// The part of it that another sheet covers.
    fn part_under(&self, other: &Self) -> Option<Region> {
        let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
            let start = i128::from(self.origin[axis]) - i128::from(other.origin[axis]);
            let edges = [start, start + i128::from(other.size[axis])];
            edges.map(|edge| edge.clamp(0, self.size[axis].into()) as u32)
        });
        (left < right && top < bottom).then(|| Region::new(left, top, right - left, bottom - top))
    }

    fn cleared(&self, node: &Node, place: Place, region: Region) -> Node {
        let part = place.part_of(region, 0);
        let Some(part) = part.filter(|_| node.plain() != Some(self.blank)) else {
            return node.clone();
        };
        if Some(part) == place.part_of(self.region(), 0) {
            return Node::Plain(self.blank);
        }
        if place.height > 0 {
            return node
                .with_quarters(place, |quarter, place| self.cleared(quarter, place, region));
        }
        let mut planes = planes_of(node);
        for (values, blank) in planes.iter_mut().zip(self.blank) {
            for y in part.y..part.bottom() {
                values[index(part.x, y)..][..part.width as usize].fill(blank);
            }
        }
        leaf_of(&planes)
    }
}

impl Transfer<'_> {
    /// Every node that it makes is new, since the source's have coarser levels with another ground in them.
    fn onto(&self, node: &Node, place: Place) -> Node {
        let Some(part) = place.part_of(self.to, 0) else {
            return node.clone();
        };
        let Sheet { root, blank, .. } = self.source;
        let wanted = Region {
            x: part.x - self.to.x + self.from.x,
            y: part.y - self.to.y + self.from.y,
            ..part
        };
        let first = root.at(self.source.place(), [wanted.x, wanted.y]);
        let is_whole = [part.width, part.height].map(u64::from) == [place.side(); 2];
        match first
            .plain()
            .filter(|paint| root.is_all(*paint, self.source.place(), wanted, 0))
        {
            Some(paint) if paint == *blank => return node.clone(),
            Some(paint) if is_whole => return Node::Plain(self.adapted(paint)),
            _ => {}
        }
        if place.height > 0 {
            return node.with_quarters(place, |quarter, place| self.onto(quarter, place));
        }
        let is_aligned = index(wanted.x, wanted.y) == 0;
        match first {
            Node::Leaf(leaf)
                if is_whole
                    && is_aligned
                    && *blank == self.target.blank
                    && node.plain() == Some(*blank) =>
            {
                Node::leaf(leaf.content.clone())
            }
            _ => self.gather(node, part, wanted),
        }
    }

    /// Fills a part of one block, pixel by pixel, from the up to four blocks that lie under it.
    fn gather(&self, node: &Node, part: Region, wanted: Region) -> Node {
        let mut planes = planes_of(node);
        let blocks = |start: u32, end: u32| start / SIDE as u32..=(end - 1) / SIDE as u32;
        for row in blocks(wanted.y, wanted.bottom()) {
            for column in blocks(wanted.x, wanted.right()) {
                let block = Place {
                    height: 0,
                    column,
                    row,
                };
                let piece = block.part_of(wanted, 0).unwrap_or_default();
                let source =
                    planes_of(self.source.root.at(self.source.place(), [piece.x, piece.y]));
                let corner = [piece.x - wanted.x + part.x, piece.y - wanted.y + part.y];
                self.copy(&source, piece, &mut planes, corner);
            }
        }
        leaf_of(&planes)
    }

    fn copy(&self, source: &Planes, piece: Region, target: &mut Planes, [left, top]: [u32; 2]) {
        for y in 0..piece.height {
            for x in 0..piece.width {
                let paint = source
                    .each_ref()
                    .map(|values| values[index(piece.x + x, piece.y + y)]);
                if paint == self.source.blank {
                    continue;
                }
                for (values, value) in target.iter_mut().zip(self.adapted(paint)) {
                    values[index(left + x, top + y)] = value;
                }
            }
        }
    }

    /// A fill is part of the paint, so a patch that changes the fog's colour must change the fog that is half lifted too.
    fn adapted(&self, paint: Paint) -> Paint {
        let [old, new] = [self.source.blank, self.target.blank];
        let [red, green, blue, alpha, _] = new;
        if old == new || new == UNTOUCHED {
            paint
        } else if paint[KEPT] > 0 {
            let [red, green, blue, alpha] = on_ground(paint, [red, green, blue, alpha]);
            [red, green, blue, alpha, 0]
        } else if paint[..ALPHA] == old[..ALPHA] && paint[ALPHA] < old[ALPHA] {
            let share = f32::from(paint[ALPHA]) / f32::from(old[ALPHA]);
            [
                red,
                green,
                blue,
                (share * f32::from(alpha)).round() as u8,
                0,
            ]
        } else {
            paint
        }
    }
}

/// Where a pixel of the sheet lies in its block's planes.
fn index(x: u32, y: u32) -> usize {
    y as usize % SIDE * SIDE + x as usize % SIDE
}

fn planes_of(block: &Node) -> Planes {
    let mut planes = block.plain().unwrap_or_default().map(|value| [value; _]);
    if let Node::Leaf(leaf) = block {
        for (values, plane) in planes.iter_mut().zip(&leaf.content.0) {
            values.copy_from_slice(&plane.values(SIDE));
        }
    }
    planes
}

fn leaf_of(planes: &Planes) -> Node {
    Node::leaf(Block(planes.each_ref().map(|values| Plane::new(values))).packed(SIDE))
}
