//! Estimates a link from its finished reads, and so how many reads to keep under way on it. It reads no clock.
//!
//! A read that has begun cannot be overtaken, so there should be just enough of them to keep the link busy. By Little's
//! law the link holds `company × unloaded / recent` reads without any of them waiting: the *pipe*. The window aims at
//! twice that, plus one. It compares mean times, not least ones, so that jitter is not taken for a queue.

/// Few enough that the first reads show the unloaded time.
const FIRST_WINDOW: f64 = 2.0;
const LEAST_WINDOW: f64 = 2.0;
/// No source is given more threads than this anyway.
const MOST_WINDOW: f64 = 256.0;
/// A read of this many seconds waits for nothing but the scheduler, so shorter times say no more.
const INSTANT: f64 = 0.002;
const INSTANT_WINDOW: f64 = 4.0;
/// The unloaded time is a mean over about this many reads.
const UNLOADED_MEMORY: f64 = 4.0;

// A read's *stretch* is its time over the unloaded time.
/// Below this stretch nothing queues, and the window grows fourfold in a round trip.
const FLAT: f64 = 1.25;
const FLAT_GROWTH: f64 = 4.0;
/// Above this stretch the link is the limit, so what it delivers is its capacity.
const SATURATED: f64 = 1.5;
/// The stretch that the window aims at.
const GAIN: f64 = 2.0;
const SHRINK: f64 = 0.9;

/// Reads with at most this share of the pipe for company show the unloaded time.
const LIGHT_SHARE: f64 = 0.6;
/// A saturated link shows no unloaded time, so the window narrows for a moment after this many round trips: the first
/// number after a surprise, and up to the second while the estimate holds.
const PROBE_AFTER: [f64; 2] = [16.0, 128.0];

/// One finished read.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) seconds: f64,
    /// The mean number of reads under way meanwhile, itself included.
    pub(super) company: f64,
    /// Whether its source could have used more reads at once than it is allowed.
    pub(super) capped: bool,
}

/// The mean of the first few values, and a moving one from then on.
#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    value: f64,
    count: f64,
}

impl Mean {
    fn add(&mut self, value: f64, memory: f64) {
        self.count = (self.count + 1.0).min(memory);
        self.value += (value - self.value) / self.count;
    }
}

/// A narrowed window, and the unloaded times that it has shown so far.
#[derive(Clone, Copy, Debug)]
struct Probe {
    window: f64,
    seconds: Mean,
    /// It gives up if the reads in view keep it from getting its answer.
    reads_left: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    window: f64,
    /// The seconds that a read takes with the link to itself.
    unloaded: Mean,
    /// The seconds that reads take now, and their company.
    recent: Mean,
    company: Mean,
    /// Near the top of the unloaded times.
    latency: f64,
    capacity: Option<f64>,
    probe: Option<Probe>,
    is_probe_overdue: bool,
    /// In round trips: how long ago the unloaded time was seen, and how long it is trusted.
    unloaded_age: f64,
    probe_after: f64,
}

impl Default for Link {
    fn default() -> Self {
        Self {
            window: FIRST_WINDOW,
            unloaded: Mean::default(),
            recent: Mean::default(),
            company: Mean::default(),
            latency: 0.0,
            capacity: None,
            probe: None,
            is_probe_overdue: false,
            unloaded_age: 0.0,
            probe_after: PROBE_AFTER[0],
        }
    }
}

impl Link {
    /// The seconds to allow for a read that does not queue.
    pub(crate) fn latency(&self) -> f64 {
        self.latency
    }

    /// The reads that it carries in a second, once it has been the limit.
    pub(crate) fn capacity(&self) -> Option<f64> {
        self.capacity
    }

    /// How many reads to keep under way. A probe holds up those in view only if the last one got no answer without.
    pub(super) fn window(&self, in_view: bool) -> usize {
        let probe = self.probe.filter(|_| !in_view || self.is_probe_overdue);
        probe.map_or(self.window, |probe| probe.window).round() as usize
    }

    /// The seconds that a read takes as the link is loaded now.
    pub(super) fn recent_seconds(&self) -> f64 {
        self.recent.value
    }

    /// The seconds to leave between the starts of two reads. Reads that start together on a shared link also end
    /// together, and leave it idle for a round trip.
    pub(super) fn gap(&self) -> f64 {
        let crowded = self.capacity.filter(|_| self.stretch() > FLAT);
        let gap = crowded.map_or(0.0, |capacity| 0.5 / capacity);
        if gap < INSTANT / 2.0 { 0.0 } else { gap }
    }

    /// Takes in the reads in the order that they began, since the quick ones of a burst end first.
    pub(super) fn observe(&mut self, sample: Sample) {
        let seconds = sample.seconds.max(INSTANT);
        let is_first_round = self.recent.count < FIRST_WINDOW;
        let memory = (self.company.value / 2.0).max(8.0);
        self.recent.add(seconds, memory);
        self.company.add(sample.company, memory);

        if self.probe.is_some() {
            self.continue_probe(seconds, sample.company);
        } else if is_first_round || sample.company < self.light_company() + 0.5 {
            self.unloaded.add(seconds, UNLOADED_MEMORY);
            self.unloaded_age = 0.0;
        }
        self.unloaded.value = self.unloaded.value.min(self.recent.value);

        self.follow_latency(sample.seconds / self.stretch());
        self.follow_capacity(sample);
        self.resize_window(seconds, sample.company);
        self.consider_probe(sample.company);
    }

    fn stretch(&self) -> f64 {
        self.recent.value.max(INSTANT) / self.unloaded.value.max(INSTANT)
    }

    fn pipe(&self) -> f64 {
        self.company.value / self.stretch()
    }

    fn light_company(&self) -> f64 {
        (LIGHT_SHARE * self.pipe()).floor().max(1.0)
    }

    fn is_window_full(&self, company: f64) -> bool {
        company > 0.7 * self.window
    }

    /// Rises fast and falls slowly: looking too far ahead costs less than blur.
    fn follow_latency(&mut self, seconds: f64) {
        let weight = if seconds > self.latency { 0.2 } else { 0.03 };
        self.latency +=
            (seconds - self.latency) * f64::max(weight, 1.0 / self.recent.count.powi(2));
    }

    fn follow_capacity(&mut self, sample: Sample) {
        let rate = self.company.value / self.recent.value;
        let is_saturated = self.stretch() > SATURATED && self.is_window_full(sample.company);
        let is_limit = is_saturated || sample.capped;
        self.capacity = match self.capacity {
            Some(capacity) if is_limit || rate > capacity => {
                Some(capacity + (rate - capacity) * 0.2)
            }
            None if is_limit => Some(rate),
            unchanged => unchanged,
        };
    }

    fn resize_window(&mut self, seconds: f64, company: f64) {
        let stretch = self.stretch();
        let target = GAIN * self.pipe() + 1.0;
        let is_flat = stretch.max(seconds / self.unloaded.value) < FLAT;
        if stretch > GAIN && self.window > target {
            self.window = (self.window * SHRINK).max(target).max(LEAST_WINDOW);
        } else if self.recent.value <= INSTANT * FLAT {
            // More threads would not make such a source faster.
            self.window = self.window.max(INSTANT_WINDOW);
        } else {
            let (step, most) = if is_flat {
                (FLAT_GROWTH - 1.0, FLAT_GROWTH * company)
            } else {
                (1.0, target)
            };
            self.window = (self.window + step)
                .min(most)
                .min(MOST_WINDOW)
                .max(self.window);
        }
    }

    /// Reads that have become slower may be queueing, or the link may have become longer. Only fewer reads can tell.
    fn consider_probe(&mut self, company: f64) {
        let stretch = self.stretch();
        if self.probe.is_some() || stretch < SATURATED || !self.is_window_full(company) {
            return;
        }
        self.unloaded_age += (stretch / GAIN).max(1.0) / self.pipe().max(1.0);
        if self.unloaded_age > self.probe_after {
            self.probe = Some(Probe {
                window: self.light_company(),
                seconds: Mean::default(),
                reads_left: 3.0 * self.window + 4.0,
            });
        }
    }

    fn continue_probe(&mut self, seconds: f64, company: f64) {
        let Some(probe) = &mut self.probe else {
            return;
        };
        probe.reads_left -= 1.0;
        if company < probe.window + 0.5 {
            probe.seconds.add(seconds, f64::INFINITY);
        }
        let is_answered = probe.seconds.count >= probe.window.max(2.0);
        if is_answered {
            let change = probe.seconds.value / self.unloaded.value;
            let has_held = (1.0 / SATURATED..SATURATED).contains(&change);
            self.probe_after = if has_held {
                (2.0 * self.probe_after).min(PROBE_AFTER[1])
            } else {
                PROBE_AFTER[0]
            };
            self.unloaded.value = probe.seconds.value;
        }
        if is_answered || probe.reads_left <= 0.0 {
            self.probe = None;
            self.is_probe_overdue = !is_answered;
            self.unloaded_age = 0.0;
        }
    }
}
