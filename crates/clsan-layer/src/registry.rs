//! Records for the application's objects, by handle.
//!
//! Drivers reuse a handle at once, so a record is dropped before the last release is forwarded and
//! overwritten on creation. An object that the application has released can live on, as a program
//! does in its kernels, and can be retained again: its record lasts while another one holds it.

use std::sync::{Arc, LazyLock, Weak};

use clsan_cl::Handle;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub struct Registry<T>(LazyLock<Mutex<FxHashMap<Handle, Entry<T>>>>);

struct Entry<T> {
    /// One for each reference that the application holds.
    references: usize,
    held: Option<Arc<T>>,
    record: Weak<T>,
}

// A record may own driver objects, so each method lets go of one only after unlocking.
impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(LazyLock::new(Mutex::default))
    }

    pub fn insert(&self, handle: Handle, record: Arc<T>) {
        let entry = Entry { references: 1, record: Arc::downgrade(&record), held: Some(record) };
        let mut entries = self.0.lock();
        if entries.len() == entries.capacity() {
            entries.retain(|_, entry| entry.record.strong_count() > 0);
            let live = entries.len();
            entries.reserve(live);
        }
        let replaced = entries.insert(handle, entry);
        drop(entries);
        drop(replaced);
    }

    pub fn get(&self, handle: Handle) -> Option<Arc<T>> {
        self.0.lock().get(&handle)?.record.upgrade()
    }

    pub fn retain(&self, handle: Handle) {
        if let Some(entry) = self.0.lock().get_mut(&handle) {
            entry.references += 1;
            entry.held = entry.record.upgrade();
        }
    }

    /// Returns the record if that was the application's last reference.
    pub fn release(&self, handle: Handle) -> Option<Arc<T>> {
        self.0.lock().get_mut(&handle).and_then(|entry| {
            entry.references = entry.references.saturating_sub(1);
            entry.held.take_if(|_| entry.references == 0)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_outlives_its_last_release_only_while_another_holds_it() {
        let (registry, handle) = (Registry::new(), Handle::default());
        registry.insert(handle, Arc::new("program"));
        let in_kernel = registry.get(handle);
        registry.release(handle);
        registry.retain(handle);
        drop(in_kernel);
        assert_eq!(registry.get(handle).as_deref(), Some(&"program"));
        registry.release(handle);
        assert_eq!(registry.get(handle), None);
    }
}
