//! An input is a `.sim` file from its second line on: the first, which names the program, is fixed.

#![no_main]

use std::sync::Once;

use clsan_capture::sim::Simulation;
use clsan_fuzz::scratch;

const PROGRAM: &str = "typedef struct { char c; float3 v; } S;
kernel void a(global int *p, float x, local short *l) {}
kernel void b(global S *s, constant uchar4 *c, S t, global double *d) {}
kernel void c(global half *h, ulong2 n, global void *v) {}
kernel void d(read_only image2d_t i, sampler_t s) {}";

libfuzzer_sys::fuzz_target!(|text: &str| {
    static WRITTEN: Once = Once::new();
    WRITTEN.call_once(|| std::fs::write(scratch("k.cl"), PROGRAM).unwrap());
    // It would read whichever file it names.
    if !text.contains("-include") {
        let simulation = Simulation::start(&scratch("k.sim"), &format!("k.cl\n{text}"));
        _ = simulation.and_then(|simulation| simulation.finish("", 1 << 16));
    }
});
