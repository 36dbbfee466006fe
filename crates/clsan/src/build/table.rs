//! The two tables of `clsan build`.

use crate::compiler::{Compilation, Device, Kernel, Outcome};
use crate::table::aligned;

pub fn outcomes(results: &[(&Device, Compilation)]) -> String {
    let row = |(device, compilation): &(&Device, Compilation)| {
        [
            device.number.to_string(),
            device.name.clone(),
            device.driver_version.clone(),
            format!("{:.1} s", compilation.time.as_secs_f64()),
            compilation.outcome.to_string(),
        ]
    };
    aligned(["#", "Device", "Driver", "Time", "Outcome"], results.iter().map(row).collect())
}

/// Starts with a blank line, unless no kernel was built.
pub fn kernels(results: &[(&Device, Compilation)]) -> String {
    let mut rows = Vec::new();
    for (device, compilation) in results {
        if let Outcome::Built(built) = &compilation.outcome {
            rows.extend(built.kernels.iter().map(|kernel| kernel_row(device, kernel)));
        }
    }
    if rows.is_empty() {
        return String::new();
    }
    let titles = ["#", "Kernel", "Work-group size", "Local memory", "Private memory"];
    format!("\n{}", aligned(titles, rows))
}

fn kernel_row(device: &Device, kernel: &Kernel) -> [String; 5] {
    const UNKNOWN: &str = "unknown";
    let bytes = |count: Option<u64>| count.map_or(UNKNOWN.into(), |count| format!("{count} bytes"));
    let size = match (kernel.required_size, kernel.work_group_size) {
        (Some([x, y, z]), Some(most)) if x.saturating_mul(y).saturating_mul(z) > most => {
            format!("exactly {x} x {y} x {z}, over the limit of {most}")
        }
        (Some([x, y, z]), _) => format!("exactly {x} x {y} x {z}"),
        (None, Some(most)) => format!("up to {most}"),
        (None, None) => UNKNOWN.into(),
    };
    let mut local = bytes(kernel.local_bytes);
    if let Some(limit) = device.local_bytes.filter(|&limit| kernel.local_bytes > Some(limit)) {
        local += &format!(", over the limit of {limit}");
    }
    [device.number.to_string(), kernel.name.clone(), size, local, bytes(kernel.private_bytes)]
}
