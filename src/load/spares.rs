//! Used buffers on their way back to the decoders. Fresh memory's page faults cost as much as the decoding.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_channel::{Receiver, Sender, bounded};

const MOST_BUFFERS: usize = 12;

/// Clones share the buffers. Only the game's thread puts any in.
#[derive(Clone)]
pub(crate) struct Spares {
    sender: Sender<Vec<u8>>,
    receiver: Receiver<Vec<u8>>,
    bytes: Arc<AtomicU64>,
}

impl Default for Spares {
    fn default() -> Self {
        let (sender, receiver) = bounded(MOST_BUFFERS);
        Self {
            sender,
            receiver,
            bytes: Arc::default(),
        }
    }
}

impl Spares {
    pub(crate) fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    pub(crate) fn is_full(&self) -> bool {
        self.sender.is_full()
    }

    pub(crate) fn put(&self, buffer: Vec<u8>) {
        let bytes = buffer.len() as u64;
        self.bytes.fetch_add(bytes, Relaxed);
        if self.sender.try_send(buffer).is_err() {
            self.bytes.fetch_sub(bytes, Relaxed);
        }
    }

    pub(crate) fn take(&self) -> Option<Vec<u8>> {
        let buffer = self.receiver.try_recv().ok()?;
        self.bytes.fetch_sub(buffer.len() as u64, Relaxed);
        Some(buffer)
    }
}
