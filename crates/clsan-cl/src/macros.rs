//! Asks a driver's compiler which macros it predefines.
//!
//! A probe is a program that spells the answers into a string and has a kernel copy it out. That
//! kernel exists only if some name is defined, so most probes are compiled and never run.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Api, Handle, Query, Result};

const ANSWER_BYTES: usize = 1 << 18;

/// The body of each macro that was asked about, or `None` if it is undefined.
pub type Macros = BTreeMap<String, Option<String>>;

impl Api {
    /// A name may also be a test, such as `__has_builtin(x)`, whose body is then `1`.
    pub fn macros(
        self,
        context: Handle,
        device: Handle,
        options: &str,
        names: &BTreeSet<&str>,
    ) -> Result<Macros> {
        let text = self.run_probe(context, device, options, &source(names))?;
        let defined: BTreeMap<_, _> =
            text.lines().filter_map(|line| line.split_once('=')).collect();
        let answer = |(index, &name): (usize, &&str)| {
            let body = defined
                .get(&*index.to_string())
                .and_then(|body| body.strip_prefix('(')?.strip_suffix(')'));
            (name.to_owned(), body.map(|body| body.trim().to_owned()))
        };
        Ok(names.iter().enumerate().map(answer).collect())
    }

    fn run_probe(
        self,
        context: Handle,
        device: Handle,
        options: &str,
        source: &str,
    ) -> Result<String> {
        let program =
            self.build(context, device, source, options).map_err(|failure| failure.error)?;
        let names =
            self.text(Query::Program(program.handle()), opencl_sys::CL_PROGRAM_KERNEL_NAMES);
        if names.is_ok_and(|names| !names.contains("__clsan_answer")) {
            return Ok(String::new());
        }
        let mut bytes = vec![0u8; ANSWER_BYTES];
        let kernel = self.create_kernel(program.handle(), "__clsan_answer")?;
        let (queue, buffer) =
            (self.create_queue(context, device)?, self.create_buffer(context, &bytes)?);
        self.set_argument(kernel.handle(), 0, &[buffer.handle()])?;
        self.run_once(queue.handle(), kernel.handle())?;
        self.read(queue.handle(), buffer.handle(), &mut bytes)?;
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
