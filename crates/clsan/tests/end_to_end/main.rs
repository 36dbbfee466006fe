//! clsan on real programs and PoCL. The suites are one executable, so that they share the cores.

#[path = "../example/mod.rs"]
mod example;
#[path = "../support/mod.rs"]
mod support;

mod build;
mod calls;
mod command_buffers;
mod device_filter;
mod docs;
mod floats;
mod generated;
mod harden;
mod harmless;
mod hoisting;
mod hosts;
mod install;
mod lockstep;
mod marked;
#[cfg(target_arch = "x86_64")]
mod modules;
mod order;
mod origins;
mod planted;
mod proofs;
mod random_kernel;
mod reduce;
mod replay;
mod settling;
mod shadows;
mod stacks;
mod stress;
#[cfg(target_arch = "x86_64")]
mod sycl;
mod trials;
mod unchanged;
mod undefined;
mod unharmed;
/// Intel publishes its runtime for x86-64 alone.
#[cfg(target_arch = "x86_64")]
mod usm;
mod workflow;
