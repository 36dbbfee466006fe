//! Says what is wrong with a file of kernels, what they take, and how large their checked form is.
//!
//! ```sh
//! cargo run -p clsan-source --example inspect -- examples/squares.cl "-D N=4"
//! ```

use clsan_source::Source;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: inspect FILE.cl [OPTIONS]")?;
    let source = Source::new(&path, std::fs::read(&path)?)
        .options(arguments.next().unwrap_or_default())
        .reading_files();

    for diagnostic in source.check()? {
        println!("{diagnostic}");
        diagnostic.help.iter().for_each(|help| println!("  help: {help}"));
    }
    for kernel in source.kernels()? {
        let parameters: Vec<_> = kernel.parameters.into_iter().map(|it| it.declaration).collect();
        println!("{}({})", kernel.name, parameters.join(", "));
        kernel
            .records
            .iter()
            .for_each(|record| println!("  {}: {} bytes", record.name, record.size));
    }
    println!("{} lines when instrumented", source.instrument()?.text.lines().count());
    Ok(())
}
