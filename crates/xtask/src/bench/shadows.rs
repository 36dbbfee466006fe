//! What the race and uninit checks cost, in time and in device memory.

use anyhow::{Context, Result};
use serde_json::Value;

use super::hosts::Host;
use super::measure::Comparison;
use super::{Bench, RUNS, Rival, table};

const BOTH: &str = "--checks=default,race,uninit";

impl Bench<'_> {
    pub(super) fn shadows(&self) -> Result<()> {
        let scale = self.arguments.scale.to_string();
        let mut tools = vec![
            self.clsan_with("race", &["--checks=default,race"]),
            self.clsan_with("uninit", &["--checks=default,uninit"]),
            self.clsan_with("both", &[BOTH]),
        ];
        if !self.arguments.without.contains(&Rival::NoProve) {
            tools.push(self.clsan_with("both, --no-prove", &[BOTH, "--no-prove"]));
        }
        for (title, name) in
            [("kernels.cl", "host"), ("shapes.cl", "shapes"), ("shadows.cl", "shadows")]
        {
            let host = Host::opencl(self.shell, name)?;
            let times =
                Comparison::in_turns(&host, &[&scale, RUNS], &tools, self.arguments.rounds)?;
            table::print_times(
                &format!("{title} at scale {scale}, with shadows"),
                &times,
                &[],
                true,
            );
            self.print_sizes(&host, &scale)?;
        }
        let side = u64::from(self.arguments.scale * 1024).max(256);
        println!(
            "Each kernel of shadows.cl reads two buffers, and writes one fresh buffer of {} bytes.",
            side * side
        );
        Ok(())
    }

    fn print_sizes(&self, host: &Host, scale: &str) -> Result<()> {
        let path = self.shell.current_dir().join("target/bench/stats.json");
        let json = format!("--json={}", path.display());
        host.run(Some(&self.clsan_with("sizes", &[BOTH, "--stats", &json])), &[scale, "1"])?;
        let report: Value = serde_json::from_str(&self.shell.read_file(path)?)?;
        let mut unshadowed = Vec::new();
        for kernel in report["stats"].as_array().context("the report has no stats")? {
            let name = kernel["kernel"].as_str().unwrap_or_default();
            match ["race_shadow_bytes", "uninit_shadow_bytes"].map(|field| kernel[field].as_u64()) {
                [Some(0), Some(0)] => unshadowed.push(name),
                [Some(race), Some(uninit)] => {
                    println!("Shadows of {name}: {race} bytes for race, {uninit} for uninit.")
                }
                _ => anyhow::bail!("the stats of {name} give no sizes"),
            }
        }
        if !unshadowed.is_empty() {
            println!("No shadow memory: {}.", unshadowed.join(", "));
        }
        Ok(())
    }
}
