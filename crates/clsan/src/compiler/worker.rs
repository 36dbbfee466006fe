//! The child's side: the only code of the command line that calls a driver's compiler.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::thread;

use anyhow::Result;
use clsan_cl::{Api, Handle, Query, drivers};
use clsan_report::session::socket::write_line;
use opencl_sys as cl;

use super::Device;
use super::protocol::{Built, Job, Kernel, Message, Place, Request, Stage};
use super::worker_process::{self, kept};

/// The hidden subcommand.
pub const COMMAND: &str = "driver-worker";

pub fn run() -> Result<u8> {
    let request = worker_process::read_request()?;
    worker_process::disable_core_dumps();
    let parent = worker_process::take_standard_output()?;
    thread::spawn(end_with_parent);

    let answer = match request {
        Request::List { library } => list(library).map(Message::Devices),
        Request::Compile(place, job) => compile(&place, job, &parent).map(Message::Built),
        Request::Macros { place, names, options } => {
            enter(&place).and_then(|(api, context, device)| {
                let names = names.iter().map(String::as_str).collect();
                Ok(Message::Macros(api.macros(context, device, &options, &names)?))
            })
        }
    };
    write_line(parent, &answer.unwrap_or_else(|error| Message::Failed(error.to_string())))?;
    worker_process::flush_c_streams();
    worker_process::exit_without_destructors()
}

/// The worker has a process group of its own, which a terminal's Ctrl-C does not reach.
fn end_with_parent() {
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    worker_process::kill_own_group();
}

fn list(library: OsString) -> Result<Vec<Device>> {
    let mut devices = Vec::new();
    for (platform_index, platform) in drivers::open(&library)?.iter().enumerate() {
        let api = platform.api();
        let handles = api.devices(platform.handle).unwrap_or_default();
        devices.extend(handles.into_iter().enumerate().map(|(index, device)| {
            let text =
                |name| api.text(Query::Device(device), name).unwrap_or_default().trim().to_owned();
            Device {
                number: 0,
                name: text(cl::CL_DEVICE_NAME),
                description: api.describe_device(platform.handle, device),
                driver_version: text(cl::CL_DRIVER_VERSION),
                local_bytes: api.get(Query::Device(device), cl::CL_DEVICE_LOCAL_MEM_SIZE).ok(),
                address_bits: api
                    .get(Query::Device(device), cl::CL_DEVICE_ADDRESS_BITS)
                    .unwrap_or(64),
                extensions: text(cl::CL_DEVICE_EXTENSIONS),
                place: Place { library: library.clone(), platform: platform_index, device: index },
            }
        }));
    }
    Ok(devices)
}

/// Gives a context, and the device in it.
fn enter(place: &Place) -> Result<(Api, Handle, Handle)> {
    let (api, platform, device) = place.among(&drivers::open(&place.library)?)?;
    // Nothing is released: that is no part of compiling, and a driver may crash in it.
    Ok((api, kept(api.create_context(platform, device)?), device))
}

fn compile(place: &Place, job: Job, parent: &File) -> Result<Built> {
    let (api, context, device) = enter(place)?;
    job.folder.map_or(Ok(()), std::env::set_current_dir)?;
    write_line(parent, &Message::Began(Stage::Compiling))?;
    let program = match api.build(context, device, &job.source, &job.options) {
        Ok(program) => kept(program),
        Err(failure) => {
            write_line(parent, &Message::Log(failure.log))?;
            return Err(failure.error.into());
        }
    };
    write_line(parent, &Message::Log(api.build_log(program, device)))?;
    if job.last_stage != Stage::Finishing {
        return Ok(Built { kernels: Vec::new(), binary: Err("it was not asked for".into()) });
    }

    write_line(parent, &Message::Began(Stage::Finishing))?;
    let names = api.text(Query::Program(program), cl::CL_PROGRAM_KERNEL_NAMES).unwrap_or_default();
    let names = names.split(';').filter(|name| !name.is_empty());
    Ok(Built {
        kernels: names.map(|name| kernel(api, program, device, name)).collect::<Result<_>>()?,
        binary: api.binary(program).map_err(|error| error.to_string()),
    })
}

fn kernel(api: Api, program: Handle, device: Handle, name: &str) -> Result<Kernel> {
    let kernel = api.create_kernel(program, name);
    let kernel = kernel.map_err(|error| anyhow::anyhow!("{error} for the kernel `{name}`"))?;
    let query = Query::WorkGroup { kernel: kernel.handle(), device };
    let required = api.list(query, cl::CL_KERNEL_COMPILE_WORK_GROUP_SIZE).unwrap_or_default();
    Ok(Kernel {
        name: name.to_owned(),
        work_group_size: api.get(query, cl::CL_KERNEL_WORK_GROUP_SIZE).ok(),
        required_size: required.try_into().ok().filter(|size| *size != [0; 3]),
        local_bytes: api.get(query, cl::CL_KERNEL_LOCAL_MEM_SIZE).ok(),
        private_bytes: api.get(query, cl::CL_KERNEL_PRIVATE_MEM_SIZE).ok(),
    })
}
