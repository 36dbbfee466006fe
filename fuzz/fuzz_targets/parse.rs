//! The parser with its recovery from errors, the typer, and every lint.

#![no_main]

use clsan_fuzz::{World, on_large_stack, options_for};

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    on_large_stack(|| {
        let mut world = World { source, options: &options_for(source) };
        clsan_lint::check(world.input(), &mut world, &Default::default()).findings();
    });
});
