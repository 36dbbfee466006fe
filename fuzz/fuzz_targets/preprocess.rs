#![no_main]

use clsan_fuzz::{World, on_large_stack, options_for};

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    on_large_stack(|| _ = World { source, options: &options_for(source) }.preprocess());
});
