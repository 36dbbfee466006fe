//! What the launches of a process share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use clsan_cl::{Api, Handle, Query, Result};
use clsan_report::Check;
use clsan_report::session::Counter;
use opencl_sys as cl;
use parking_lot::Mutex;

use super::batch::Explain;
use super::drain::Drain;
use super::filter::Filter;
use super::lineage::Lineage;
use super::logs::Logs;
use super::queue::Queue;
use crate::base::{Session, Watched, as_clsan};
use crate::calls::{Order, UserEvents};
use crate::objects::{Editions, Kind, Objects};
use crate::proof::Planner;
use crate::shadow::Shadows;

pub struct Launcher {
    pub session: &'static Session,
    pub objects: &'static Objects,
    pub shadows: Shadows,
    pub editions: Editions,
    pub user_events: UserEvents,
    pub planner: Planner,
    pub filter: Filter,
    pub logs: Logs,
    pub lineage: Lineage,
    pub drain: Drain,
    explain: Explain,
    launches: AtomicU64,
    /// It is locked while one is added: two records of one queue would each miss the other's launches.
    queue_count: Mutex<u64>,
}

impl Launcher {
    pub fn new(session: &'static Session, objects: &'static Objects, explain: Explain) -> Self {
        Self {
            session,
            objects,
            shadows: Shadows::new(session, objects),
            editions: Editions::new(objects),
            user_events: UserEvents::default(),
            planner: Planner::default(),
            filter: Filter::new(session),
            logs: Logs::new(session),
            lineage: Lineage::default(),
            drain: Drain::default(),
            explain,
            launches: 0.into(),
            queue_count: Mutex::default(),
        }
    }

    /// A queue that an extension made is first seen at a launch.
    pub fn queue(&self, api: Api, handle: Handle) -> Result<Arc<Queue>> {
        let known = || self.objects.state::<Queue>(handle).filter(|queue| queue.is(handle));
        if let Some(queue) = known() {
            return Ok(queue);
        }
        let new = Arc::new(Queue::new(self.session, self.explain, api, handle)?);
        self.drain.add_queue(api, handle);
        let mut count = self.queue_count.lock();
        Ok(known().unwrap_or_else(|| {
            *count += 1;
            if (*count > 1 || !new.is_in_order) && !self.session.is_on(Check::Order) {
                self.editions.go_blind();
            }
            self.objects.attach(handle, Kind::Queue, new.clone());
            new
        }))
    }

    /// Counts a launch that the driver accepted, and returns its number in this process.
    pub fn count_launch(&self) -> u64 {
        self.session.count(Counter::Launched, 1);
        self.launches.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// The number that the next launch gets, unless another thread is quicker.
    pub fn next_number(&self) -> u64 {
        self.launches.load(Ordering::Relaxed) + 1
    }

    /// Waits for the twin that this thread has just launched, unless that needs the host to go on.
    pub fn await_launch(&self, api: Api, order: Order) {
        let Some(call) = Watched::current().filter(|call| call.has_unread_logs()) else { return };
        if self.user_events.holds_up(order) {
            return;
        }
        // The application may mean to flush those queues later.
        let queue_of = |&event| api.get(Query::Event(event), cl::CL_EVENT_COMMAND_QUEUE).ok();
        as_clsan(|| {
            let queues = order.waits.iter().filter_map(queue_of);
            queues.filter(|queue: &Handle| !queue.is_null()).for_each(|queue| _ = api.flush(queue));
        });
        self.logs.wait_for(&call);
    }

    /// Sends all that has been found so far. Returns whether some launches would not end.
    pub fn catch_up(&self) -> bool {
        let is_any_left = self.session.owns_launches() && self.logs.wait_for_all(&self.user_events);
        self.session.send_repeats();
        is_any_left
    }

    /// Sends all that is pending, and waits a while for the launches that are under way.
    pub fn wait_at_exit(&self) {
        if self.session.owns_launches() {
            self.session.send_repeats();
            self.planner.tallies.send_the_rest();
            self.logs.wait_at_exit(&self.user_events);
        }
    }
}
