//! `clsan devices`: which drivers are really loaded, what they offer, and whether clsan can get in.
//!
//! Drivers are opened only in child processes, so that a broken one is reported and the rest are
//! still listed.

use std::io::Write;
use std::process::{Command, Output};
use std::sync::atomic::Ordering;

use anyhow::{Context, Result};
use clsan_cl::drivers::{self, Platform, Registration};
use clsan_cl::{Api, Handle, Query};
use clsan_report::printable;
use clsan_report::session::{Counter, Session, Settings};
use opencl_sys as cl;

use crate::{TROUBLE, cache, console, layer};

#[derive(clap::Args)]
pub struct Arguments {
    /// Describe only the driver with this index, in this process
    #[arg(long, hide = true)]
    open_driver: Option<usize>,
    /// Describe only the loader, in this process
    #[arg(long, hide = true)]
    open_loader: bool,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let registrations = drivers::registrations();
    if let Some(index) = arguments.open_driver {
        return Ok(describe_driver(registrations.get(index).context("there is no such driver")?));
    }
    if arguments.open_loader {
        return Ok(describe_loader());
    }
    let mut has_platform = false;
    for (index, registration) in registrations.iter().enumerate() {
        let origin = registration
            .icd_file
            .as_ref()
            .map_or("OCL_ICD_FILENAMES".into(), |file| file.display().to_string());
        print(&format!("{origin}: {}", registration.library.display()));
        has_platform |= relay(&child(&["--open-driver", &index.to_string()])?.output()?);
        print("");
    }
    let gets_in = try_getting_in()?;
    if !has_platform {
        console::remark(
            "this machine has no OpenCL platform. Install your GPU's driver, or PoCL for the CPU: \
             `sudo apt install pocl-opencl-icd`.",
        );
        return Ok(TROUBLE);
    }
    print(if gets_in {
        "clsan can get in through this loader."
    } else {
        "clsan cannot get in through this loader."
    });
    Ok(if gets_in { 0 } else { TROUBLE })
}

/// Drivers supply the text, and the reader may have closed the pipe.
fn print(line: &str) {
    let _ = writeln!(std::io::stdout(), "{}", printable(line));
}

fn child(arguments: &[&str]) -> Result<Command> {
    let mut command =
        Command::new(std::env::current_exe().context("cannot find clsan's own executable")?);
    command.arg("devices").args(arguments);
    Ok(command)
}

/// Prints what a child found, and returns whether that was something that works.
fn relay(output: &Output) -> bool {
    String::from_utf8_lossy(&output.stdout).lines().for_each(print);
    if output.status.code().is_none() {
        print(&format!("  crashed while it was opened ({})", output.status));
    }
    output.status.success()
}

fn try_getting_in() -> Result<bool> {
    let folder = tempfile::tempdir().context("cannot create a temporary folder (set TMPDIR)")?;
    let library = layer::unpack(cache::folder().as_deref(), folder.path())?;
    let session = Session::create(folder.path(), &Settings::default())?;
    let works = relay(
        &child(&["--open-loader"])?.envs(layer::variables(&library, folder.path())?).output()?,
    );
    Ok(works && session.counter(Counter::Attached).load(Ordering::Relaxed) > 0)
}

fn describe_loader() -> u8 {
    let loader = drivers::open_loader();
    print(&match &loader {
        Ok((path, 1)) => format!("Loader: {}, 1 platform", path.display()),
        Ok((path, platforms)) => format!("Loader: {}, {platforms} platforms", path.display()),
        Err(error) => format!("Loader: {error}; install `ocl-icd-libopencl1`"),
    });
    if loader.is_ok() { 0 } else { TROUBLE }
}

fn describe_driver(registration: &Registration) -> u8 {
    match registration.open() {
        Ok(platforms) => {
            platforms.iter().for_each(describe_platform);
            if platforms.is_empty() { TROUBLE } else { 0 }
        }
        Err(error) => {
            print(&format!("  not usable: {error}"));
            TROUBLE
        }
    }
}

fn describe_platform(platform: &Platform) {
    let api = platform.api();
    let text = |name| api.text(Query::Platform(platform.handle), name).unwrap_or_default();
    print(&format!(
        "  Platform: {}, {}",
        text(cl::CL_PLATFORM_NAME),
        text(cl::CL_PLATFORM_VERSION)
    ));
    print(&format!("  Library:  {}", platform.library_path().unwrap_or_default().display()));
    match api.devices(platform.handle) {
        Ok(devices) => devices.into_iter().for_each(|device| describe_device(api, device)),
        Err(error) => print(&format!("  No device ({error})")),
    }
}

fn describe_device(api: Api, device: Handle) {
    let query = Query::Device(device);
    let text = |name| api.text(query, name).unwrap_or_default().trim().to_owned();
    let kind = api.get(query, cl::CL_DEVICE_TYPE).ok().and_then(clsan_cl::device_type_name);
    let kind = kind.unwrap_or("device");
    let (name, driver, language) = (
        text(cl::CL_DEVICE_NAME),
        text(cl::CL_DRIVER_VERSION),
        text(cl::CL_DEVICE_OPENCL_C_VERSION),
    );
    print(&format!("  Device:   {name} ({kind}), driver {driver}, {language}"));
    if api.get::<u32>(query, cl::CL_DEVICE_COMPILER_AVAILABLE) == Ok(0) {
        print("            It has no compiler, so its launches go unchecked.");
    }
}
