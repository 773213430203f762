//! What the packing algorithms share.

/// A rectangle in the order of packing, lying the way that is tried first.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) index: u32,
    pub(super) may_turn: bool,
}

impl Item {
    pub(super) fn area(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    pub(super) fn least_width(self) -> u32 {
        if self.may_turn {
            self.width.min(self.height)
        } else {
            self.width
        }
    }

    /// As it lies, and turned if it may be.
    #[inline(always)]
    pub(super) fn ways(self) -> impl Iterator<Item = Self> {
        [self, self.turned()]
            .into_iter()
            .take(1 + usize::from(self.may_turn))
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

/// The number of starting orders.
pub(super) const ORDERS: usize = 4;
/// A page that is twice as long as it is wide counts as this many hundredths larger than a square one of its area.
const PRICE_OF_LENGTH: u64 = 3;
/// One that is longer still counts as this many more.
const PRICE_OF_RIBBON: u64 = 50;

#[derive(Clone)]
pub(super) struct Problem {
    /// Upright, each at its index.
    pub(super) items: Vec<Item>,
    pub(super) limit: [u32; 2],
    pub(super) fixed_width: bool,
    pub(super) power_of_two: bool,
    pub(super) padding: u32,
}

impl Problem {
    /// Of some of the items, which are numbered anew.
    pub(super) fn of(&self, indices: &[u32]) -> Self {
        let items = indices.iter().zip(0..).map(|(&old, index)| Item {
            index,
            ..self.items[old as usize]
        });
        Self {
            items: items.collect(),
            ..*self
        }
    }

    pub(super) fn area(&self) -> u64 {
        self.items
            .iter()
            .map(|item| item.area())
            .fold(0, u64::saturating_add)
    }

    /// The size of the page around a layout's extent, without padding.
    pub(super) fn page_size(&self, [width, height]: [u32; 2]) -> [u32; 2] {
        let width = if self.fixed_width {
            self.limit[0]
        } else {
            width
        };
        let size = [width, height].map(|side| side.saturating_sub(self.padding));
        if self.power_of_two {
            size.map(u32::next_power_of_two)
        } else {
            size
        }
    }

    /// A page's area in hundredths, and more the less square it is, unless its width is given.
    pub(super) fn price(&self, extent: [u32; 2]) -> u64 {
        let [width, height] = self.page_size(extent).map(u64::from);
        let area = width * height;
        if self.fixed_width {
            return 100 * area;
        }
        let long = width.max(height);
        let short = width.min(height);
        let ribbon = if long > 2 * short {
            PRICE_OF_RIBBON * area
        } else {
            0
        };
        100 * area + PRICE_OF_LENGTH * long * (long - short) + ribbon
    }

    /// Less is better: the area that is left out, and then the page's price.
    pub(super) fn cost(&self, layout: &Layout) -> (u64, u64) {
        (u64::MAX - layout.area, self.price(layout.extent))
    }

    /// The items from the largest down, by one of [`ORDERS`] measures.
    pub(super) fn sorted(&self, order: usize) -> Vec<Item> {
        let mut items = self.items.clone();
        for item in items.iter_mut().filter(|item| item.may_turn) {
            if (item.width < item.height) == order.is_multiple_of(2) {
                *item = item.turned();
            }
        }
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
        let widths = self.items.iter().map(|item| item.least_width());
        widths.max().unwrap_or(1)
    }

    /// Up to `count` page widths to try, besides the widest.
    pub(super) fn widths(&self, count: usize) -> Vec<u32> {
        let area = self.area() as f64;
        let [most, tallest] = self.limit;
        if self.fixed_width || area > f64::from(most) * f64::from(tallest) {
            return vec![most];
        }
        let narrowest = f64::from(self.least_width()).max(area / f64::from(tallest));
        let least = narrowest.max((area / 2.0).sqrt());
        let widest = (area * 2.2).sqrt().max(least);
        let spread = (0..count).map(|step| {
            least
                * (widest / least).powf(if count == 1 {
                    0.5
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
        // An item that is longer than a square page makes a ribbon of it in any case.
        let longest = self
            .items
            .iter()
            .map(|item| item.width.max(item.height))
            .max();
        let beside_longest = narrowest.max(area / f64::from(longest.unwrap_or(1)));
        let column = (count > 2 && beside_longest < least).then_some(beside_longest);
        let mut widths: Vec<_> = column
            .into_iter()
            .chain(spread)
            .map(|width| round(width.ceil() as u32).min(most))
            .collect();
        widths.dedup();
        widths
    }
}
