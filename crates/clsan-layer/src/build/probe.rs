//! What the driver's compiler has said about its predefined macros, kept between runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Checked, Target};
use crate::cache;
use crate::session::unchecked;

/// The answers of one compiler under one set of options. `None` is an undefined name.
pub struct Macros {
    key: String,
    options: String,
    answers: Mutex<BTreeMap<String, Option<String>>>,
}

static KNOWN: Mutex<BTreeMap<String, Arc<Macros>>> = Mutex::new(BTreeMap::new());

const FOLDER: &str = "macros";

impl Macros {
    pub fn of(target: Target, options: String) -> Arc<Self> {
        let key = cache::key([&target.identity(), &options]);
        let mut known = KNOWN.lock();
        let load = |key: &String| Self {
            key: key.clone(),
            options,
            answers: cache::load::<BTreeMap<_, _>>(FOLDER, key).unwrap_or_default().into(),
        };
        known.entry(key).or_insert_with_key(|key| Arc::new(load(key))).clone()
    }

    /// `None` if the driver has not been asked.
    pub fn get(&self, name: &str) -> Option<Option<String>> {
        self.answers.lock().get(name).cloned()
    }

    pub fn defined(&self) -> BTreeMap<String, String> {
        let answers = self.answers.lock();
        answers.iter().filter_map(|(name, body)| Some((name.clone(), body.clone()?))).collect()
    }

    pub fn ask<'a>(&self, target: Target, names: impl Iterator<Item = &'a str>) -> Checked<()> {
        let usual = clsan_lang::builtins::probed_macros().iter().copied();
        let names: BTreeSet<_> =
            names.chain(usual).filter(|name| self.get(name).is_none()).collect();
        let told = target
            .api
            .macros(target.context, target.device, &self.options, &names)
            .map_err(|error| {
                Box::new(unchecked(format!(
                    "the driver would not tell its predefined macros ({error})"
                )))
            })?;
        let mut answers = self.answers.lock();
        answers.extend(told);
        cache::store(FOLDER, &self.key, &*answers);
        Ok(())
    }
}
