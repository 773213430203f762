//! Holds finished reads back for as long as their [`Throttle`] would take to carry them. It reads no clock.

use std::time::Duration;

use super::job::Fetched;
use vastmap_map::Throttle;

struct Transfer {
    fetched: Fetched,
    /// The seconds that it still needs, with the wire to itself and at full speed.
    work: f64,
}

struct Wire {
    throttle: Throttle,
    /// In the order that they came. There is at least one.
    transfers: Vec<Transfer>,
    worked_to: Duration,
}

#[derive(Default)]
pub(super) struct Wires(Vec<Wire>);

impl Wires {
    /// Returns the read at once if its map has no throttle.
    pub(super) fn enter(&mut self, fetched: Fetched, now: Duration) -> Option<Fetched> {
        let Some(throttle) = fetched.job.source.map.throttle().cloned() else {
            return Some(fetched);
        };
        let transfer = Transfer {
            work: throttle.seconds_for(fetched.bytes()),
            fetched,
        };
        match self
            .0
            .iter_mut()
            .find(|wire| wire.throttle.identity() == throttle.identity())
        {
            Some(wire) => {
                wire.work_to(now);
                wire.transfers.push(transfer);
            }
            None => self.0.push(Wire {
                throttle,
                transfers: vec![transfer],
                worked_to: now,
            }),
        }
        None
    }

    /// When the next read comes out, unless another enters first.
    pub(super) fn next_due(&self) -> Option<Duration> {
        self.0.iter().map(|wire| wire.next_out().1).min()
    }

    /// A read that has come out by now, and when it did.
    pub(super) fn leave(&mut self, now: Duration) -> Option<(Fetched, Duration)> {
        let outs = self.0.iter().map(Wire::next_out).enumerate();
        let (wire_index, (index, due)) = outs.min_by_key(|(_, (_, due))| *due)?;
        if due > now {
            return None;
        }
        let wire = &mut self.0[wire_index];
        wire.work_to(due);
        let transfer = wire.transfers.remove(index);
        if wire.transfers.is_empty() {
            self.0.remove(wire_index);
        }
        Some((transfer.fetched, due))
    }

    /// Books the work up to now, so that a change of speed applies from now on.
    pub(super) fn work_to(&mut self, now: Duration) {
        for wire in &mut self.0 {
            wire.work_to(now);
        }
    }
}

impl Wire {
    /// How many of the transfers share the wire.
    fn served(&self) -> usize {
        if self.throttle.is_serial() {
            1
        } else {
            self.transfers.len()
        }
    }

    /// Which transfer ends next, and when.
    fn next_out(&self) -> (usize, Duration) {
        let served = self.served();
        let works = self.transfers[..served]
            .iter()
            .map(|transfer| transfer.work)
            .enumerate();
        let (index, work) = works.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let seconds = work * served as f64 / self.throttle.speed();
        let wait = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        (index, self.worked_to.saturating_add(wait))
    }

    fn work_to(&mut self, now: Duration) {
        let served = self.served();
        let elapsed = now.saturating_sub(self.worked_to);
        let share = elapsed.as_secs_f64() * self.throttle.speed() / served as f64;
        for transfer in &mut self.transfers[..served] {
            transfer.work = (transfer.work - share).max(0.0);
        }
        self.worked_to += elapsed;
    }
}
