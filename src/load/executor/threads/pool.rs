//! Threads that take one kind of work. They start as they are needed, and can be joined.

use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender, unbounded};

pub(super) struct Pool<W> {
    name: &'static str,
    run: Arc<dyn Fn(W) + Send + Sync>,
    sender: Sender<W>,
    receiver: Receiver<W>,
    threads: Vec<JoinHandle<()>>,
    /// The work that was handed over and is not yet reported done.
    busy: usize,
}

impl<W: Send + 'static> Pool<W> {
    pub(super) fn new(name: &'static str, run: impl Fn(W) + Send + Sync + 'static) -> Self {
        let (sender, receiver) = unbounded();
        Self {
            name,
            run: Arc::new(run),
            sender,
            receiver,
            threads: Vec::new(),
            busy: 0,
        }
    }

    pub(super) fn busy(&self) -> usize {
        self.busy
    }

    pub(super) fn has_threads(&self) -> bool {
        !self.threads.is_empty()
    }

    pub(super) fn hand(&mut self, work: W) {
        self.busy += 1;
        // The pool holds a receiver itself, so this cannot fail.
        let _ = self.sender.send(work);
    }

    pub(super) fn note_done(&mut self) {
        self.busy -= 1;
    }

    /// Starts a thread for each piece of work that lacks one. Returns whether the system allowed that.
    pub(super) fn staff(&mut self) -> bool {
        while self.threads.len() < self.busy {
            let receiver = self.receiver.clone();
            let run = self.run.clone();
            match spawn(self.name, move || receiver.iter().for_each(&*run)) {
                Ok(thread) => self.threads.push(thread),
                Err(_) => return false,
            }
        }
        true
    }

    /// Ends the threads, and waits until each has finished what it has.
    pub(super) fn join(&mut self) {
        (self.sender, self.receiver) = unbounded();
        for thread in self.threads.drain(..) {
            // What a source or a decoder does is contained, so there is no panic to pass on.
            let _ = thread.join();
        }
    }
}

pub(super) fn spawn(
    name: &str,
    work: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    thread::Builder::new().name(name.into()).spawn(|| {
        // The game's thread comes first, but not so far that a game that keeps every core busy starves its map.
        // Only Linux sets this for one thread.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 4);
        work();
    })
}
