//! Asks the driver's compiler which macros it predefines.
//!
//! A probe is a program that spells the answers into a string and has a kernel copy it out. That
//! kernel exists only if some name is defined, so most probes are compiled and never run.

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
const ANSWER_BYTES: usize = 1 << 18;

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
        let text = self.run(target, &source(&names)).map_err(|error| {
            Box::new(unchecked(format!(
                "the driver would not tell its predefined macros ({error})"
            )))
        })?;
        let defined: BTreeMap<_, _> =
            text.lines().filter_map(|line| line.split_once('=')).collect();
        let mut answers = self.answers.lock();
        for (index, name) in names.into_iter().enumerate() {
            let body = defined
                .get(&*index.to_string())
                .and_then(|body| body.strip_prefix('(')?.strip_suffix(')'));
            answers.insert(name.to_owned(), body.map(|body| body.trim().to_owned()));
        }
        cache::store(FOLDER, &self.key, &*answers);
        Ok(())
    }

    fn run(
        &self,
        Target { api, context, device }: Target,
        source: &str,
    ) -> clsan_cl::Result<String> {
        let program =
            api.build(context, device, source, &self.options).map_err(|failure| failure.error)?;
        let names = api
            .text(clsan_cl::Query::Program(program.handle()), opencl_sys::CL_PROGRAM_KERNEL_NAMES);
        if names.is_ok_and(|names| !names.contains("__clsan_answer")) {
            return Ok(String::new());
        }
        let mut bytes = vec![0u8; ANSWER_BYTES];
        let kernel = api.create_kernel(program.handle(), "__clsan_answer")?;
        let (queue, buffer) =
            (api.create_queue(context, device)?, api.create_buffer(context, &bytes)?);
        api.set_argument(kernel.handle(), 0, &[buffer.handle()])?;
        api.run_once(queue.handle(), kernel.handle())?;
        api.read(queue.handle(), buffer.handle(), &mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
    }
}

fn source(names: &BTreeSet<&str>) -> String {
    // The parentheses keep a body with commas in one argument.
    let answer = |(index, name): (usize, &&str)| {
        let found = |body: &str| {
            format!("\"{index}=\" __CLSAN_SPELL(({body})) \"\\n\"\n#define __CLSAN_ANY\n#endif\n")
        };
        match name.split_once('(') {
            Some((test, _)) => format!("#ifdef {test}\n#if {name}\n{}#endif\n", found("1")),
            None => format!("#ifdef {name}\n{}", found(name)),
        }
    };
    let answers: String = names.iter().enumerate().map(answer).collect();
    format!(
        "#define __CLSAN_QUOTE(x) #x
#define __CLSAN_SPELL(x) __CLSAN_QUOTE(x)
__constant char __clsan_text[] =
{answers}\"\";
#ifdef __CLSAN_ANY
__kernel void __clsan_answer(__global char *out) {{
    for (uint k = 0; k < sizeof __clsan_text && k < {ANSWER_BYTES}; k++) out[k] = __clsan_text[k];
}}
#else
__kernel void __clsan_nothing(__global char *out) {{}}
#endif
"
    )
}
