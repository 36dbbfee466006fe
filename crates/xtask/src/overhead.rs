//! Times the kernels in `bench/` plain and under clsan, in turns.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

#[derive(clap::Args)]
pub struct Arguments {
    /// Problem size: 1 suits a CPU, 8 a large GPU
    #[arg(long, default_value = "1")]
    scale: String,
    /// Plain and checked pairs; the fastest of each counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// An executable to time in place of a fresh release build
    #[arg(long)]
    clsan: Option<PathBuf>,
}

/// Timed launches of each kernel, of which the host prints the median.
const LAUNCHES: &str = "9";

struct Row {
    kernel: String,
    milliseconds: f64,
    checksum: f64,
}

pub fn run(shell: &Shell, arguments: &Arguments) -> Result<()> {
    let (host, scale) = (shell.create_dir("target/bench")?.join("host"), &arguments.scale);
    cmd!(shell, "g++ -O2 bench/host.cpp -o {host} -lOpenCL").run()?;
    let clsan = match &arguments.clsan {
        Some(path) => std::path::absolute(path)?,
        None => {
            cmd!(shell, "cargo build --locked --release --package clsan").run()?;
            shell.current_dir().join("target/release/clsan")
        }
    };
    let _in_bench = shell.push_dir("bench");
    let (mut plain, mut checked) = (Vec::new(), Vec::new());
    for round in 0..arguments.rounds {
        let output = cmd!(shell, "{host} {scale} {LAUNCHES}").read()?;
        if round == 0 {
            println!("{}", output.lines().next().unwrap_or_default());
        }
        keep_fastest(&mut plain, &output)?;
        keep_fastest(
            &mut checked,
            &cmd!(shell, "{clsan} run --strict -- {host} {scale} {LAUNCHES}").read()?,
        )?;
    }
    let mut logarithms = 0.0;
    for (plain, checked) in plain.iter().zip(&checked) {
        let (kernel, ratio) = (&plain.kernel, checked.milliseconds / plain.milliseconds);
        ensure!(
            (plain.checksum - checked.checksum).abs() <= plain.checksum.abs() * 1e-5,
            "{kernel} gives another result under clsan"
        );
        println!(
            "{kernel:<14}{:10.3} ms {:10.3} ms {ratio:7.2}x",
            plain.milliseconds, checked.milliseconds
        );
        logarithms += ratio.ln();
    }
    println!("geometric mean {:.2}x", (logarithms / plain.len() as f64).exp());
    Ok(())
}

/// `output` names the device, and then has a line for each kernel.
fn keep_fastest(rows: &mut Vec<Row>, output: &str) -> Result<()> {
    for (index, line) in output.lines().skip(1).enumerate() {
        let [kernel, milliseconds, checksum] = line
            .split(' ')
            .collect::<Vec<_>>()
            .try_into()
            .ok()
            .with_context(|| format!("the host printed `{line}`"))?;
        let row = Row {
            kernel: kernel.to_owned(),
            milliseconds: milliseconds.parse()?,
            checksum: checksum.parse()?,
        };
        match rows.get_mut(index) {
            Some(known) => known.milliseconds = known.milliseconds.min(row.milliseconds),
            None => rows.push(row),
        }
    }
    Ok(())
}
