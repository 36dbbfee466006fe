//! The `clsan` executable, as its users meet it.

#[path = "../example/mod.rs"]
mod example;

mod bad_input;
mod devices;
mod getting_in;
mod instrument;
mod reports;
mod sandbox;
mod signals;
mod statuses;
