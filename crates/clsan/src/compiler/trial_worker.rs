//! The child's side of the trials of twins under `clsan run`. It answers each request twice: once it
//! has the device, and once the compiler has returned.

use std::fs::File;
use std::path::Path;
use std::sync::mpsc;
use std::{env, io, thread};

use anyhow::Result;
use clsan_cl::{Api, Handle, Owned, Query, drivers};
use clsan_report::session::socket::{read_line, write_line};
use clsan_report::session::trial::{Answer, Compiler, Launch, Product, Request};
use opencl_sys as cl;

use super::rehearsal::Stage;
use super::worker_process::{disable_core_dumps, kill_own_group, take_standard_output};
use crate::layer;

/// The hidden subcommand.
pub const COMMAND: &str = "trial-worker";

pub fn run() -> Result<u8> {
    disable_core_dumps();
    let (mut parent, (sender, requests)) = (take_standard_output()?, mpsc::channel::<Request>());
    thread::spawn(move || {
        while read_line(&mut io::stdin().lock()).is_ok_and(|request| sender.send(request).is_ok()) {
        }
        kill_own_group();
    });
    let mut target = None;
    for request in requests {
        target = target.or_else(|| open(&request.compiler));
        let Some((api, context, device)) = &target else {
            write_line(&mut parent, &Answer::NotTried)?;
            continue;
        };
        write_line(&mut parent, &Answer::Survived)?;
        request.launch.iter().for_each(specialize_for);
        let (stage, output) =
            (Stage { api: *api, context: context.handle(), device: *device }, parent.try_clone()?);
        // As in the application.
        let product = clsan_lang::with_large_stack(|| compile(stage, &request, output))?;
        let wanted = product.filter(|_| request.wants_product);
        write_line(&mut parent, &wanted.map_or(Answer::Survived, Answer::Built))?;
    }
    Ok(0)
}

fn compile(stage: Stage, request: &Request, mut parent: File) -> Option<Product> {
    let Stage { api, context, device } = stage;
    let program = api.build_units(context, device, &request.units, &request.link_options).ok()?;
    if let Some(launch) = request.launch.as_ref().filter(|_| request.may_start) {
        let answer = move |is_loaded| {
            _ = write_line(
                &mut parent,
                if is_loaded { &Answer::Started } else { &Answer::Survived },
            )
        };
        let _refusal = stage.rehearse(program.handle(), launch, answer);
    }
    // PoCL generates code only for a launch, or when it is asked for the binary.
    let binary = api.binary(program.handle()).ok()?;
    Some(Product { binary, log: api.build_log(program.handle(), device) })
}

fn open(wanted: &Compiler) -> Option<(Api, Owned, Handle)> {
    let canonical = |library: &_| Path::new(library).canonicalize().ok();
    let mut libraries: Vec<_> = drivers::registrations().into_iter().map(|it| it.library).collect();
    libraries.retain(|library| !layer::is_ours(library.as_ref()));
    // Opening a driver can be slow, so the likely one goes first. A loader may also know of its own.
    libraries.sort_by_key(|library| canonical(library) != wanted.library.as_ref().map(Into::into));
    let libraries = libraries.into_iter().chain(wanted.library.clone());
    libraries.filter_map(|library| drivers::open(&library).ok()).flatten().find_map(|platform| {
        let api = platform.api();
        let is_wanted = |&device: &Handle| {
            let says = |name, text| api.text(Query::Device(device), name).as_ref() == Ok(text);
            says(cl::CL_DEVICE_NAME, &wanted.device)
                && says(cl::CL_DRIVER_VERSION, &wanted.driver_version)
        };
        let device = api.devices(platform.handle).ok()?.into_iter().find(is_wanted)?;
        Some((api, api.create_context(platform.handle, device).ok()?, device))
    })
}

/// Has PoCL compile for the launch's shape too, if it is asked for the binary. It reads this only once.
fn specialize_for(Launch { shape: [offset, global, local], .. }: &Launch) {
    const SMALL_GRID: u64 = 65535;
    let [x, y, z] = [0, 1, 2].map(|axis| local.get(axis).unwrap_or(&1));
    let offset = if offset.iter().all(|&it| it == 0) { "-goffs0" } else { "" };
    let grid = if global.iter().all(|&it| it < SMALL_GRID) { "-smallgrid" } else { "" };
    if !local.is_empty() {
        // SAFETY: between two builds, no other thread of this process reads the environment.
        unsafe { env::set_var("POCL_BINARY_SPECIALIZE_WG", format!("{x}-{y}-{z}{offset}{grid}")) };
    }
}
