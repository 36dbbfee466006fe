//! Puts the layer's shared library inside the `clsan` executable, so that `cargo install` works.
//!
//! Stable Cargo cannot depend on a `cdylib`. But the layer is also an `rlib`, rustc is told where
//! that is, and one compilation wrote both side by side. Cargo does not promise this layout, so a
//! test installs clsan and runs it.
//!
//! Internal to clsan: this API may change in any release.

use std::path::PathBuf;
use std::{env, fs};

use proc_macro::TokenStream;

/// The bytes of the layer, as a `&'static [u8]`. The calling crate must depend on `clsan-layer`.
///
/// Empty where dependencies are not compiled to code, as under `cargo check`.
#[proc_macro]
pub fn layer_library(_: TokenStream) -> TokenStream {
    let expression = match layer_rlib() {
        Some(rlib) => {
            let library = rlib.with_extension("so");
            let library = std::path::absolute(&library).unwrap_or(library);
            format!("include_bytes!({:?})", library.to_string_lossy())
        }
        None => "&[]".to_owned(),
    };
    expression.parse().expect("both forms are expressions")
}

/// A procedural macro runs inside rustc, so this process's arguments are rustc's.
fn layer_rlib() -> Option<PathBuf> {
    let arguments = env::args_os().filter_map(|argument| argument.into_string().ok());
    arguments.flat_map(expand_argument_file).find_map(|argument| {
        let path = argument.strip_prefix("clsan_layer=")?;
        path.ends_with(".rlib").then(|| path.into())
    })
}

/// Cargo moves a command line that is too long into a file, and passes `@FILE`.
fn expand_argument_file(argument: String) -> Vec<String> {
    match argument.strip_prefix('@').and_then(|path| fs::read_to_string(path).ok()) {
        Some(text) => text.lines().map(str::to_owned).collect(),
        None => vec![argument],
    }
}
