//! The devices of all registered drivers, each driver asked in a child of its own.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clsan_cl::drivers;
use serde::{Deserialize, Serialize};

use super::child::{self, Death};
use super::protocol::{Message, Place, Request};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Device {
    /// From 1, among the devices of all drivers.
    pub number: usize,
    pub name: String,
    /// What `--device` is matched against, as under `clsan run`.
    pub description: String,
    pub driver_version: String,
    pub local_bytes: Option<u64>,
    pub address_bits: u32,
    pub extensions: String,
    pub place: Place,
}

impl Device {
    pub fn is_cpu(&self) -> bool {
        self.description.contains("(CPU, ")
    }
}

/// A driver that gave no device.
pub struct Unusable {
    pub library: String,
    pub reason: String,
    /// It crashed or hung, where others are merely not installed or have no hardware.
    pub death: Option<Death>,
}

#[derive(Default)]
pub struct Inventory {
    pub devices: Vec<Device>,
    pub unusable: Vec<Unusable>,
}

impl Inventory {
    /// `time_limit` is for each driver.
    pub fn take(time_limit: Duration) -> Result<Self> {
        let (mut inventory, mut seen) = (Self::default(), HashSet::new());
        let libraries = drivers::registrations().into_iter().map(|driver| driver.library);
        for library in libraries.filter(|library| seen.insert(library.clone())) {
            let name = library.display().to_string();
            let mut ended = child::run(&Request::List { library }, time_limit)?;
            let (reason, death) = match ended.messages.pop() {
                Some(Message::Devices(devices)) if !devices.is_empty() => {
                    inventory.devices.extend(devices);
                    continue;
                }
                Some(Message::Devices(_)) => ("it has no device".to_owned(), None),
                Some(Message::Failed(error)) => (error, None),
                _ => (format!("it {} while it was opened", ended.death), Some(ended.death)),
            };
            inventory.unusable.push(Unusable { library: name, reason, death });
        }
        inventory.devices.iter_mut().zip(1..).for_each(|(device, number)| device.number = number);
        Ok(inventory)
    }

    /// The device with this number, or else those with this text in their description, or all.
    /// Fails if there is none.
    pub fn choose(&self, wanted: Option<&str>) -> Result<Vec<&Device>> {
        ensure!(
            !self.devices.is_empty(),
            "this machine has no usable OpenCL device. Install your GPU's driver, or PoCL for the \
             CPU: `sudo apt install pocl-opencl-icd`"
        );
        let wanted = wanted.unwrap_or_default();
        if let Some(device) = self.devices.iter().find(|it| it.number.to_string() == wanted) {
            return Ok(vec![device]);
        }
        let text = wanted.to_lowercase();
        let matches = |device: &&Device| device.description.to_lowercase().contains(&text);
        let chosen: Vec<_> = self.devices.iter().filter(matches).collect();
        if chosen.is_empty() {
            bail!("no device matches `--device {wanted}`; there is {}", Self::list(&self.devices));
        }
        Ok(chosen)
    }

    /// For an error that asks the user to choose.
    pub fn list<'a>(devices: impl IntoIterator<Item = &'a Device>) -> String {
        let entry = |device: &Device| format!("{}: {}", device.number, device.description);
        devices.into_iter().map(entry).collect::<Vec<_>>().join("; ")
    }
}
