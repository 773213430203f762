//! A job's future, which is polled only when it can go on.

use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake};
use std::time::Duration;

use web_time::Instant;

use crate::load::job::Job;

pub(super) type OnNews = Box<dyn Fn() + Send + Sync>;

pub(super) struct Task<T> {
    work: Pin<Box<dyn Future<Output = T> + Send>>,
    alarm: Arc<Alarm>,
    pub(super) job: Job,
    pub(super) began: Duration,
}

/// Notes when a task can go on. That, and not the frame that finds it, is what the link's estimate needs.
struct Alarm {
    epoch: Instant,
    due: Mutex<Option<Duration>>,
    on_news: Option<OnNews>,
}

impl Alarm {
    fn due(&self) -> MutexGuard<'_, Option<Duration>> {
        self.due.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.due().get_or_insert(self.epoch.elapsed());
        self.on_news.iter().for_each(|tell| tell());
    }
}

impl<T> Task<T> {
    /// It does not go on before `began`.
    pub(super) fn new(
        job: Job,
        work: impl Future<Output = T> + Send + 'static,
        epoch: Instant,
        began: Duration,
        on_news: Option<OnNews>,
    ) -> Self {
        let due = Mutex::new(Some(began));
        Self {
            work: Box::pin(work),
            alarm: Arc::new(Alarm {
                epoch,
                due,
                on_news,
            }),
            job,
            began,
        }
    }

    /// Since when it can go on.
    pub(super) fn due(&self) -> Option<Duration> {
        *self.alarm.due()
    }

    /// Lets it go on if it can. Returns its outcome, with the time since which that could have been had.
    pub(super) fn step(&mut self, now: Duration) -> Option<(T, Duration)> {
        let due = self.alarm.due().take_if(|due| *due <= now)?;
        let waker = self.alarm.clone().into();
        match self.work.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(outcome) => Some((outcome, due)),
            Poll::Pending => None,
        }
    }
}
