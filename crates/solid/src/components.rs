//! The connected parts of a tile's open pixels.

use crate::bits::{Bits, SIDE, for_each_run};

/// Pixels of one row, or of one side of a tile, that are open and in one component.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Span {
    pub(crate) first: u8,
    pub(crate) last: u8,
    pub(crate) label: u16,
}

pub(crate) struct Components {
    spans: Vec<Span>,
    /// Where each row's spans begin, and where the last one's end.
    starts: [u16; SIDE + 1],
    pub(crate) count: usize,
}

impl Components {
    pub(crate) fn of(closed: &Bits) -> Self {
        let mut spans: Vec<Span> = Vec::with_capacity(4 * SIDE);
        let mut starts = [0; SIDE + 1];
        // Until the end, a label is the index of an earlier span of the same component, or the span's own.
        let mut above = 0;
        for (y, row) in closed.0.iter().enumerate() {
            let row_start = spans.len();
            for_each_run(&row.map(|word| !word), 0..SIDE, |run| {
                let (first, last, index) = (run.start as u8, (run.end - 1) as u8, spans.len());
                spans.push(Span {
                    first,
                    last,
                    label: index as u16,
                });
                while above < row_start && spans[above].last < first {
                    above += 1;
                }
                let mut other = above;
                while other < row_start && spans[other].first <= last {
                    join(&mut spans, other, index);
                    other += 1;
                }
            });
            above = row_start;
            starts[y + 1] = spans.len() as u16;
        }
        let mut count = 0;
        for index in 0..spans.len() {
            let parent = usize::from(spans[index].label);
            spans[index].label = if parent == index {
                count as u16
            } else {
                spans[parent].label
            };
            count += usize::from(parent == index);
        }
        spans.shrink_to_fit();
        Self {
            spans,
            starts,
            count,
        }
    }

    pub(crate) fn row(&self, y: usize) -> &[Span] {
        &self.spans[self.starts[y].into()..self.starts[y + 1].into()]
    }

    pub(crate) fn label_at(&self, x: u8, y: u8) -> Option<u16> {
        let span = self.row(y.into()).iter().find(|span| x <= span.last)?;
        (span.first <= x).then_some(span.label)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        size_of_val(&self.spans[..])
    }
}

fn join(spans: &mut [Span], a: usize, b: usize) {
    let [a, b] = [a, b].map(|index| root_of(spans, index));
    spans[a.max(b)].label = a.min(b) as u16;
}

fn root_of(spans: &mut [Span], mut index: usize) -> usize {
    while usize::from(spans[index].label) != index {
        spans[index].label = spans[usize::from(spans[index].label)].label;
        index = spans[index].label.into();
    }
    index
}
