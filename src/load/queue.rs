//! Chooses what is read and decoded next. It does no I/O, starts no thread and reads no clock, so every executor runs
//! this same code.

use std::sync::{Arc, Weak};
use std::time::Duration;

use super::job::{Fetched, Job};
use super::link::Link;
use super::source::{LinkId, Source};
use super::ticket::Urgency;
use super::traffic::{Outcome, Traffic};

/// The reads under way for all maps together, each of which takes a thread. A map that has none may always start one.
const MOST_READS: usize = 76;
/// A map takes another of those while it has fewer than this many for each that is free. That is 64 for one map, and
/// leaves some for the others if it hangs.
const READS_PER_FREE: usize = 6;
/// A source that answers nothing gets one more read at intervals that double up to this.
const LONGEST_NUDGE: Duration = Duration::from_secs(4);

/// One source's jobs.
struct Lane {
    source: Weak<Source>,
    link: LinkId,
    waiting: Vec<Job>,
    reading: usize,
    last_start: Duration,
    /// Since when it has been asked and has not answered.
    silent_since: Duration,
}

/// What to do about reading.
pub(super) enum Next {
    Read(Job),
    /// Nothing until this time, unless a read ends or a job comes.
    At(Duration),
    Nothing,
}

#[derive(Default)]
pub(super) struct Queue {
    lanes: Vec<Lane>,
    links: Vec<Traffic>,
    to_decode: Vec<(Fetched, Link)>,
}

impl Queue {
    pub(super) fn add(&mut self, jobs: impl IntoIterator<Item = Job>) {
        self.forget_closed_sources();
        for job in jobs {
            let known = self.lanes.iter().position(|lane| lane.serves(&job));
            let index = known.unwrap_or_else(|| self.open_lane(&job.source));
            self.lanes[index].waiting.push(job);
        }
    }

    /// Begins the most urgent read that has room.
    pub(super) fn next_read(&mut self, now: Duration) -> Next {
        for lane in &mut self.lanes {
            lane.waiting.retain(|job| !job.ticket.is_cancelled());
        }
        let free_reads =
            MOST_READS.saturating_sub(self.lanes.iter().map(|lane| lane.reading).sum());
        let mut best: Option<(usize, usize, Urgency)> = None;
        let mut soonest = Duration::MAX;
        for (lane_index, lane) in self.lanes.iter().enumerate() {
            let Some((job_index, urgency)) = most_urgent(lane.waiting.iter()) else {
                continue;
            };
            let in_view = urgency.is_in_view();
            if lane.is_capped(&lane.waiting[job_index].source, in_view, free_reads) {
                continue;
            }
            let traffic = &self.links[self.link_index(lane.link)];
            let opens_at = traffic
                .opens_at(in_view, now)
                .max(lane.opens_at(traffic.patience(), now));
            if opens_at > now {
                soonest = soonest.min(opens_at);
            } else if best.is_none_or(|(_, _, rival)| urgency < rival) {
                best = Some((lane_index, job_index, urgency));
            }
        }
        match best {
            Some((lane_index, job_index, _)) => Next::Read(self.begin(lane_index, job_index, now)),
            None if soonest < Duration::MAX => Next::At(soonest),
            None => Next::Nothing,
        }
    }

    pub(super) fn end_read(&mut self, fetched: Fetched, now: Duration) {
        let job = &fetched.job;
        let free_reads =
            MOST_READS.saturating_sub(self.lanes.iter().map(|lane| lane.reading).sum());
        let mut capped = false;
        if let Some(lane) = self.lanes.iter_mut().find(|lane| lane.serves(job)) {
            capped = !lane.waiting.is_empty() && lane.is_capped(&job.source, false, free_reads);
            lane.reading -= 1;
            lane.silent_since = now;
        }
        let outcome = match &fetched.data {
            Ok(_) if job.ticket.flag().receipt().is_from_cache() => Outcome::Cached,
            Ok(_) if fetched.bytes() > 0 => Outcome::Data,
            _ if job.ticket.is_cancelled() => Outcome::CutShort,
            Ok(_) => Outcome::NoData,
            Err(_) => Outcome::Failed,
        };
        let link_index = self.link_index(job.source.link);
        let traffic = &mut self.links[link_index];
        traffic.end(&job.ticket, outcome, capped, now);
        if let Err(error) = &fetched.data {
            traffic.pause_until(now.saturating_add(error.pause()));
        }
        self.to_decode.push((fetched, traffic.link));
    }

    /// A finished read that needs no decoder or, if one is free, the most urgent.
    pub(super) fn next_decode(&mut self, has_decoder: bool) -> Option<(Fetched, Link)> {
        let fetched = self.to_decode.iter().map(|(fetched, _)| fetched);
        let index = match fetched.clone().position(|fetched| !fetched.needs_decoder()) {
            Some(index) => index,
            None if has_decoder => most_urgent(fetched.map(|fetched| &fetched.job))?.0,
            None => return None,
        };
        Some(self.to_decode.swap_remove(index))
    }

    /// The most urgent finished read that has a file to decode.
    #[cfg(target_os = "unknown")]
    pub(super) fn next_file(&mut self) -> Option<(Fetched, Link)> {
        let files = self
            .to_decode
            .iter()
            .enumerate()
            .filter(|(_, (fetched, _))| {
                matches!(fetched.data, Ok(vastmap_map::TileData::Encoded(_)))
            });
        let urgencies = files.map(|(index, (fetched, _))| (index, fetched.job.ticket.urgency()));
        let (index, _) = urgencies.min_by(|a, b| a.1.compare(b.1))?;
        Some(self.to_decode.swap_remove(index))
    }

    /// Those that wait for a reader or a decoder.
    #[cfg(target_os = "unknown")]
    pub(super) fn jobs(&self) -> impl Iterator<Item = &Job> {
        let unread = self.lanes.iter().flat_map(|lane| &lane.waiting);
        unread.chain(self.to_decode.iter().map(|(fetched, _)| &fetched.job))
    }

    fn begin(&mut self, lane_index: usize, job_index: usize, now: Duration) -> Job {
        let lane = &mut self.lanes[lane_index];
        let mut job = lane.waiting.swap_remove(job_index);
        if lane.reading == 0 {
            lane.silent_since = now;
        }
        lane.reading += 1;
        lane.last_start = now;
        let link_index = self.link_index(job.source.link);
        self.links[link_index].begin(&job.ticket, now);
        job.begin();
        job
    }

    fn open_lane(&mut self, source: &Arc<Source>) -> usize {
        if self.links.iter().all(|traffic| traffic.id != source.link) {
            self.links
                .push(Traffic::new(source.link, source.first_estimate));
        }
        self.lanes.push(Lane {
            source: Arc::downgrade(source),
            link: source.link,
            waiting: Vec::new(),
            reading: 0,
            last_start: Duration::ZERO,
            silent_since: Duration::ZERO,
        });
        self.lanes.len() - 1
    }

    /// Every job keeps its source alive, so a source that is gone has none.
    fn forget_closed_sources(&mut self) {
        self.lanes.retain(|lane| lane.source.strong_count() > 0);
        self.links
            .retain(|traffic| self.lanes.iter().any(|lane| lane.link == traffic.id));
    }

    fn link_index(&self, id: LinkId) -> usize {
        let index = self.links.iter().position(|traffic| traffic.id == id);
        index.expect("every lane has its link")
    }
}

impl Lane {
    fn serves(&self, job: &Job) -> bool {
        self.source.as_ptr() == Arc::as_ptr(&job.source)
    }

    /// Whether it has all the reads that it may, whatever its link would carry.
    fn is_capped(&self, source: &Source, in_view: bool, free_reads: usize) -> bool {
        let most = source.most_reads();
        let kept_for_view = if in_view { 0 } else { most / 16 };
        let lacks_thread = self.reading > 0 && self.reading >= READS_PER_FREE * free_reads;
        lacks_thread || self.reading + kept_for_view >= most
    }

    /// When it may begin a read, as far as its own silence goes.
    fn opens_at(&self, patience: Duration, now: Duration) -> Duration {
        if self.reading == 0 || now.saturating_sub(self.silent_since) < patience {
            return now;
        }
        let silence = self.last_start.saturating_sub(self.silent_since);
        self.last_start
            .saturating_add(silence.min(LONGEST_NUDGE).max(patience))
    }
}

fn most_urgent<'a>(jobs: impl Iterator<Item = &'a Job>) -> Option<(usize, Urgency)> {
    let urgencies = jobs.map(|job| job.ticket.urgency()).enumerate();
    urgencies.min_by(|(_, a), (_, b)| a.compare(*b))
}
