//! clsan's own queues. Nothing on them ever waits for the application.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, Weak};

use clsan_cl::{Api, Handle, Owned, Result};
use parking_lot::Mutex;

/// One for each context and device, alive while something uses it.
pub struct OwnQueue {
    queue: Owned,
    /// The program of `shadow/mover.rs`. Kept here, it serves all buffers and goes before the context does.
    pub mover: OnceLock<Result<Owned>>,
}

impl OwnQueue {
    pub fn handle(&self) -> Handle {
        self.queue.handle()
    }
}

#[derive(Default)]
pub struct OwnQueues(Mutex<BTreeMap<(Handle, Handle), Weak<OwnQueue>>>);

impl OwnQueues {
    pub fn get(&self, api: Api, context: Handle, device: Handle) -> Result<Arc<OwnQueue>> {
        let known = self.0.lock().get(&(context, device)).and_then(Weak::upgrade);
        if let Some(queue) = known {
            return Ok(queue);
        }
        let queue = Arc::new(OwnQueue {
            queue: api.create_queue(context, device)?,
            mover: OnceLock::new(),
        });
        let mut queues = self.0.lock();
        queues.retain(|_, queue| queue.strong_count() > 0);
        queues.insert((context, device), Arc::downgrade(&queue));
        Ok(queue)
    }
}
