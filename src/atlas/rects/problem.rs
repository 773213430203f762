//! What the packing algorithms share.

/// A rectangle in the order of packing, lying the way that is tried first.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) index: u32,
}

impl Item {
    pub(super) fn area(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    pub(super) fn turned(self) -> Self {
        Self {
            width: self.height,
            height: self.width,
            ..self
        }
    }
}

/// The items that one pass fitted on one page.
#[derive(Clone, Default)]
pub(super) struct Layout {
    pub(super) placed: Vec<([u32; 2], Item)>,
    pub(super) extent: [u32; 2],
    pub(super) area: u64,
    /// Roughly the nanoseconds that the pass took, counted in its own steps.
    pub(super) work: u64,
}

impl Layout {
    pub(super) fn clear(&mut self) {
        self.placed.clear();
        (self.extent, self.area, self.work) = ([0, 0], 0, 100);
    }

    pub(super) fn place(&mut self, [x, y]: [u32; 2], item: Item) {
        self.placed.push(([x, y], item));
        self.extent = [
            self.extent[0].max(x + item.width),
            self.extent[1].max(y + item.height),
        ];
        self.area += item.area();
    }
}

/// One way to lay items out in a given order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    Llabf,
    /// A skyline packer that leaves more to the order, which suits a search.
    Snug,
    MaxRects,
}

impl Method {
    pub(super) fn run(self, items: &[Item], page: [u32; 2], rotate: bool, layout: &mut Layout) {
        layout.clear();
        match self {
            Self::Llabf => super::llabf::pack(items, page, rotate, layout),
            Self::Snug => super::skyline::pack_snugly(items, page, rotate, layout),
            Self::MaxRects => super::maxrects::pack(items, page, rotate, layout),
        }
    }
}

/// The number of starting orders.
pub(super) const ORDERS: usize = 4;

#[derive(Clone)]
pub(super) struct Problem {
    pub(super) sizes: Vec<[u32; 2]>,
    pub(super) limit: [u32; 2],
    pub(super) fixed_width: bool,
    pub(super) power_of_two: bool,
    pub(super) padding: u32,
    pub(super) rotate: bool,
}

impl Problem {
    pub(super) fn area(&self) -> u64 {
        self.sizes
            .iter()
            .map(|&[width, height]| u64::from(width) * u64::from(height))
            .fold(0, u64::saturating_add)
    }

    /// The size of the page around a layout, without padding.
    pub(super) fn page_size(&self, layout: &Layout) -> [u32; 2] {
        let extent = [
            if self.fixed_width {
                self.limit[0]
            } else {
                layout.extent[0]
            },
            layout.extent[1],
        ];
        extent
            .map(|side| side.saturating_sub(self.padding))
            .map(|side| {
                if self.power_of_two {
                    side.next_power_of_two()
                } else {
                    side
                }
            })
    }

    /// Less is better: the area that is left out, then the page's area, then its longer side.
    pub(super) fn cost(&self, layout: &Layout) -> (u64, u64, u32) {
        let [width, height] = self.page_size(layout);
        (
            u64::MAX - layout.area,
            u64::from(width) * u64::from(height),
            width.max(height),
        )
    }

    /// The items from the largest down, by one of [`ORDERS`] measures.
    pub(super) fn sorted(&self, order: usize) -> Vec<Item> {
        let items = (0..)
            .zip(&self.sizes)
            .map(|(index, &[width, height])| Item {
                width,
                height,
                index,
            });
        let mut items: Vec<_> = items
            .map(|item| {
                if self.rotate && (item.width < item.height) == order.is_multiple_of(2) {
                    item.turned()
                } else {
                    item
                }
            })
            .collect();
        items.sort_by_key(|item| {
            let measure = [
                item.area(),
                item.height.into(),
                (item.width + item.height).into(),
                item.width.into(),
            ][order % ORDERS];
            std::cmp::Reverse((measure, item.area()))
        });
        items
    }

    /// The narrowest page that takes every item.
    pub(super) fn least_width(&self) -> u32 {
        let least = |&[width, height]: &[u32; 2]| {
            if self.rotate {
                width.min(height)
            } else {
                width
            }
        };
        self.sizes.iter().map(least).max().unwrap_or(1)
    }

    /// Up to `count` page widths to try, besides the widest.
    pub(super) fn widths(&self, count: usize) -> Vec<u32> {
        let (area, [most, tallest]) = (self.area() as f64, self.limit);
        if self.fixed_width || area > f64::from(most) * f64::from(tallest) {
            return vec![most];
        }
        let narrowest = f64::from(self.least_width()).max(area / f64::from(tallest));
        let least = narrowest.max((area / 12.0).sqrt());
        let widest = (area * if self.rotate { 2.0 } else { 12.0 })
            .sqrt()
            .max(least);
        let spread = (0..count).map(|step| {
            least
                * (widest / least).powf(if count == 1 {
                    0.7
                } else {
                    step as f64 / (count - 1) as f64
                })
        });
        let round = |width: u32| {
            if self.power_of_two {
                width.saturating_sub(self.padding).next_power_of_two() + self.padding
            } else {
                width
            }
        };
        // A single column is often the tightest page for sprites of one size.
        let column = (count > 2).then_some(narrowest);
        let mut widths: Vec<_> = column
            .into_iter()
            .chain(spread)
            .map(|width| round(width.ceil() as u32).min(most))
            .collect();
        widths.dedup();
        widths
    }
}
