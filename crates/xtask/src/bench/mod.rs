//! Times the programs in `bench/` plain, under clsan and under other checkers.

pub mod editor;
mod hosts;
mod measure;
mod sizes;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::system::{self, succeeds};
use crate::test_tools;
use hosts::Host;
use measure::{Comparison, Tool};

#[derive(clap::Args)]
pub struct Arguments {
    /// Problem size: 0 suits a simulator, 1 a CPU, 8 a large GPU
    #[arg(long, default_value_t = 1)]
    scale: u32,
    /// Turns of plain and clsan; the fastest of each counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// An executable to time in place of a fresh release build
    #[arg(long)]
    clsan: Option<PathBuf>,
    /// Run only these parts
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Leave these out of the comparison
    #[arg(long, value_delimiter = ',')]
    without: Vec<Rival>,
    /// A libclblast.so to use in place of the installed one
    #[arg(long)]
    clblast: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Twelve operations of OpenCV, on images of (512 * scale)^2
    Opencv,
    /// The eight kernels of kernels.cl
    Kernels,
    /// The nine of shapes.cl
    Shapes,
    /// The fourteen of patterns.cl
    Patterns,
    /// kernels.cl and shapes.cl with the float check, and with the arithmetic check
    Numbers,
    /// kernels.cl as source and as SPIR-V, and a module of 1,000 kernels, on Intel's CPU runtime
    Spirv,
    /// 10,000 tiny launches
    Launches,
    /// Resident memory over a million launches
    Memory,
    /// Large uploads, many live events, and memory over a million commands on eight queues
    Commands,
    /// CLBlast's SGEMM, at n = 512 * scale
    Sgemm,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Rival {
    NoProve,
    Oclgrind,
    ComputeSanitizer,
}

/// Timed launches of each kernel, of which a host prints the median.
const RUNS: &str = "9";
/// The other checkers take so long that one launch is both precise and all that can be afforded.
const SLOW_RUNS: &str = "1";

struct Bench<'a> {
    shell: &'a Shell,
    arguments: &'a Arguments,
    clsan: PathBuf,
}

/// The given one, or else a fresh release build.
pub fn executable(shell: &Shell, given: Option<&Path>) -> Result<PathBuf> {
    let Some(path) = given else {
        cmd!(shell, "cargo build --locked --release --package clsan").run()?;
        return Ok(shell.current_dir().join("target/release/clsan"));
    };
    Ok(std::path::absolute(path)?)
}

pub fn run(shell: &Shell, arguments: &Arguments) -> Result<()> {
    system::install(shell, system::missing_for_bench(shell))?;
    let clsan = executable(shell, arguments.clsan.as_deref())?;
    let bench = Bench { shell, arguments, clsan };
    for &part in <Part as clap::ValueEnum>::value_variants() {
        if arguments.only.is_empty() || arguments.only.contains(&part) {
            match part {
                Part::Kernels => bench.kernels("kernels.cl", "host"),
                Part::Shapes => bench.kernels("shapes.cl", "shapes"),
                Part::Patterns => bench.kernels("patterns.cl", "patterns"),
                Part::Opencv => bench.opencv(),
                Part::Numbers => bench.numbers(),
                Part::Spirv => bench.spirv(),
                Part::Launches => bench.launches(),
                Part::Memory => bench.memory(),
                Part::Commands => bench.commands(),
                Part::Sgemm => bench.sgemm(),
            }?;
        }
    }
    Ok(())
}

impl Bench<'_> {
    fn kernels(&self, title: &str, host: &str) -> Result<()> {
        let scale = self.arguments.scale.to_string();
        let opencl = Host::opencl(self.shell, host)?;
        let mut new_data = self.clsan_with("new data", &[]);
        new_data.command.splice(..0, ["env".into(), "NEW_DATA=1".into()]);
        let own = self.under_clsan(&opencl, &[&scale, RUNS], Some(new_data))?;
        let (mut others, mut notes) = (Vec::new(), Vec::new());
        match self.can_run(Rival::Oclgrind, &["oclgrind"]) {
            Ok(()) => {
                let tool = Tool::new("Oclgrind", ["oclgrind", "--data-races", "--uninitialized"]);
                match Comparison::of(&opencl, &tool, ["0", RUNS], ["0", SLOW_RUNS]) {
                    Ok(comparison) => {
                        others.push(comparison);
                        notes.push(
                            "Oclgrind also looks for races and unset values, at scale 0."
                                .to_owned(),
                        );
                    }
                    // It gives up on some instructions, which says nothing of clsan.
                    Err(failure) => notes.push(format!("Oclgrind is left out: {failure}.")),
                }
            }
            Err(reason) => notes.push(format!("Oclgrind did NOT run: {reason}.")),
        }
        let on_nvidia =
            self.can_run(Rival::ComputeSanitizer, &["nvcc", "compute-sanitizer"]).and_then(|()| {
                ensure!(own.device().contains("NVIDIA"), "the device is not NVIDIA's");
                Ok(())
            });
        match on_nvidia {
            Ok(()) => {
                let cuda = Host::cuda(self.shell, host)?;
                for name in ["memcheck", "racecheck", "initcheck"] {
                    let tool = Tool::new(name, ["compute-sanitizer", "--tool", name]);
                    others.push(Comparison::of(&cuda, &tool, [&scale, RUNS], [&scale, SLOW_RUNS])?);
                }
                notes.push("compute-sanitizer's tools are compared with plain CUDA.".to_owned());
            }
            Err(reason) => notes.push(format!("compute-sanitizer did NOT run: {reason}.")),
        }
        table::print_times(&format!("{title} at scale {scale}"), &own, &others, true);
        notes.iter().for_each(|note| println!("{note}"));
        self.print_sizes(&opencl, &scale)
    }

    fn opencv(&self) -> Result<()> {
        let Some(host) = Host::opencv(self.shell) else {
            println!("\nOpenCV did NOT run: install its Python module (python3-opencv).");
            return Ok(());
        };
        let scale = self.arguments.scale.to_string();
        let own = self.under_clsan(&host, &[&scale, RUNS], None)?;
        table::print_times(&format!("OpenCV at scale {scale}"), &own, &[], true);
        Ok(())
    }

    fn numbers(&self) -> Result<()> {
        let scale = self.arguments.scale.to_string();
        let tools = [
            self.clsan_with("clsan", &[]),
            self.clsan_with("float", &["--checks=default,float"]),
            self.clsan_with("arithmetic", &["--checks=default,arithmetic"]),
        ];
        for (title, host) in [("kernels.cl", "host"), ("shapes.cl", "shapes")] {
            let host = Host::opencl(self.shell, host)?;
            let own = Comparison::in_turns(&host, &[&scale, RUNS], &tools, self.arguments.rounds)?;
            table::print_times(&format!("{title} at scale {scale}"), &own, &[], true);
        }
        Ok(())
    }

    fn spirv(&self) -> Result<()> {
        let (scale, vendors) =
            (self.arguments.scale.to_string(), test_tools::fetch_intel_runtime(self.shell)?);
        let source = |name| anyhow::Ok(Host::opencl(self.shell, name)?.on_driver(vendors.clone()));
        let module = |name| source(name)?.through_spirv(self.shell);
        let (tools, rounds) = ([self.clsan_with("clsan", &[])], self.arguments.rounds);
        for (form, host) in [("source", source("host")?), ("SPIR-V", module("host")?)] {
            let own = Comparison::in_turns(&host, &[&scale, RUNS], &tools, rounds)?;
            table::print_times(&format!("kernels.cl as {form} at scale {scale}"), &own, &[], true);
        }
        let own = Comparison::in_turns(&module("many_kernels")?, &["2", "1000"], &tools, rounds)?;
        table::print_times("The build of a module, and two first launches", &own, &[], false);
        Ok(())
    }

    fn launches(&self) -> Result<()> {
        let own = self.under_clsan(&Host::opencl(self.shell, "launches")?, &["time", "1"], None)?;
        table::print_times("10,000 launches", &own, &[], false);
        println!("`direct` can be proved safe, and `gather` cannot.");
        Ok(())
    }

    fn memory(&self) -> Result<()> {
        let host = Host::opencl(self.shell, "launches")?;
        let tools = [self.clsan_with("clsan", &[])];
        // A compiler that has run stays in memory, so fill the driver's cache first.
        Comparison::in_turns(&host, &["memory", "1000"], &tools, 1)?;
        table::print_memory(&Comparison::in_turns(&host, &["memory"], &tools, 1)?);
        Ok(())
    }

    fn commands(&self) -> Result<()> {
        let (host, tools) =
            (Host::opencl(self.shell, "commands")?, [self.clsan_with("clsan", &[])]);
        let times = Comparison::in_turns(&host, &["time"], &tools, self.arguments.rounds)?;
        table::print_times("Commands", &times, &[], false);
        table::print_memory(&Comparison::in_turns(&host, &["memory"], &tools, 1)?);
        Ok(())
    }

    fn sgemm(&self) -> Result<()> {
        let library = match &self.arguments.clblast {
            Some(path) => std::path::absolute(path)?,
            None => cmd!(self.shell, "g++ -print-file-name=libclblast.so.1").read()?.into(),
        };
        if self.arguments.clblast.is_none() && library.is_relative() {
            println!("\nSGEMM did NOT run: install CLBlast (libclblast1) or pass --clblast.");
            return Ok(());
        }
        let n = (512 * self.arguments.scale).max(128).to_string();
        let host = Host::opencl(self.shell, "sgemm")?;
        let own = self.under_clsan(&host, &[&library.to_string_lossy(), &n, RUNS], None)?;
        table::print_times(&format!("CLBlast at n = {n}"), &own, &[], false);
        Ok(())
    }

    fn under_clsan(
        &self,
        host: &Host,
        arguments: &[&str],
        more: Option<Tool>,
    ) -> Result<Comparison> {
        let mut tools = vec![
            self.clsan_with("clsan", &[]),
            self.clsan_with("-race,-uninit", &["--checks=default,-race,-uninit"]),
        ];
        tools.extend(more);
        if !self.arguments.without.contains(&Rival::NoProve) {
            tools.push(self.clsan_with("--no-prove", &["--no-prove"]));
        }
        Comparison::in_turns(host, arguments, &tools, self.arguments.rounds)
    }

    fn clsan_with(&self, name: &'static str, options: &[&str]) -> Tool {
        let options = ["run", "--strict"].iter().chain(options).chain(&["--"]);
        Tool::new(name, std::iter::once(self.clsan.as_os_str()).chain(options.map(AsRef::as_ref)))
    }

    fn can_run(&self, rival: Rival, programs: &[&str]) -> Result<()> {
        ensure!(!self.arguments.without.contains(&rival), "--without names it");
        for program in programs {
            ensure!(
                succeeds(cmd!(self.shell, "{program} --version")),
                "`{program}` is not on the PATH"
            );
        }
        Ok(())
    }
}
