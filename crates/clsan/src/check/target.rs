//! The compiler that sources are checked for: a real device's, or an assumed one.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clsan_cl::Macros;
use clsan_lang::BuildOptions;

use crate::compiler::{self, Device, Inventory};

/// For opening a driver, and for each question to its compiler.
const TIME_LIMIT: Duration = Duration::from_secs(120);

pub struct Target {
    pub options: BuildOptions,
    pub device: clsan_lint::Device,
    /// With all that its compiler has been asked so far.
    driver: Option<(Device, Mutex<Macros>)>,
}

impl Target {
    pub fn of(wanted: Option<&str>, options: BuildOptions) -> Result<Self> {
        if wanted.is_none() {
            return Ok(Self { options, device: Default::default(), driver: None });
        }
        let inventory = Inventory::take(TIME_LIMIT)?;
        let chosen = inventory.choose(wanted)?;
        ensure!(chosen.len() == 1, "--device must choose one of {}", Inventory::list(chosen));
        let driver = chosen[0].clone();
        let device = clsan_lint::Device {
            pointer_size: u64::from(driver.address_bits / 8),
            extensions: Some(driver.extensions.clone()),
        };
        let target = Self { options, device, driver: Some((driver, Mutex::default())) };
        target.ask(clsan_lang::builtins::probed_macros().iter().copied())?;
        Ok(target)
    }

    /// The body of a predefined macro, if it is defined. `None` if the driver has not been asked.
    pub fn known_macro(&self, name: &str) -> Option<Option<String>> {
        match &self.driver {
            Some((_, answers)) => answers.lock().ok()?.get(name).cloned(),
            None => Some(clsan_lint::assumed_macro(&self.options, name)),
        }
    }

    /// One question covers all the names, since each takes a compilation.
    pub fn ask<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<()> {
        let Some((device, answers)) = &self.driver else { return Ok(()) };
        let mut answers =
            answers.lock().ok().context("an earlier question to the driver failed")?;
        let names: BTreeSet<_> =
            names.filter(|&name| !answers.contains_key(name)).map(str::to_owned).collect();
        if !names.is_empty() {
            let options = self.options.others.iter().filter(|option| option.starts_with("-cl-"));
            let options = options.cloned().collect::<Vec<_>>().join(" ");
            let told = compiler::macros(device, options, names, TIME_LIMIT);
            answers.extend(
                told.with_context(|| format!("{} would not tell its macros", device.name))?,
            );
        }
        Ok(())
    }
}
