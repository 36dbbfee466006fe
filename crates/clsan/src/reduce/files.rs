//! A candidate as files: its source, its launch and a host for it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clsan_capture::{Capture, EXTENSION, Packing, Tolerance};
use clsan_reduce::host::Host;
use clsan_report::printable;

use super::condition::Evidence;
use crate::compiler::Device;

/// What the host needs to know of the condition.
pub struct Presentation<'a> {
    pub device: Option<&'a Device>,
    pub tolerance: Tolerance,
    pub leaves_unset: bool,
}

pub fn source_name(unit: usize) -> String {
    if unit == 0 { "kernel.cl".into() } else { format!("kernel-{}.cl", unit + 1) }
}

/// Each file is replaced whole or not at all. Returns the names of what it wrote.
pub fn write(
    folder: &Path,
    capture: &Capture,
    presentation: &Presentation,
    evidence: &Evidence,
    packing: Packing,
) -> Result<Vec<String>> {
    let mut names = Vec::new();
    let (mut for_host, mut header_folders) = (capture.clone(), Vec::new());
    for (index, unit) in for_host.units.iter_mut().enumerate() {
        if unit.headers.is_empty() {
            header_folders.push(None);
            continue;
        }
        let root = folder.join(names.push_mut(format!("headers-{}", index + 1)));
        let laid_out =
            unit.lay_out(&root).with_context(|| format!("cannot write {}", root.display()))?;
        let inside = laid_out.working_folder.strip_prefix(folder)?;
        header_folders.push(Some(inside.to_string_lossy().trim_end_matches('/').to_owned()));
        (unit.source, unit.options) = (laid_out.source.into(), laid_out.options);
    }
    let place =
        presentation.device.map(|it| format!("On {}, driver {}", it.name, it.driver_version));
    let symptom =
        format!("{}: {}.", place.as_deref().unwrap_or("Before"), evidence.facts.join("; "));
    let host = Host {
        capture: &for_host,
        header_folders: &header_folders,
        device: presentation.device.map_or("", |device| &device.name),
        symptom: &printable(&symptom),
        expected: evidence.expected.as_deref(),
        tolerance: presentation.tolerance,
        leaves_unset: presentation.leaves_unset,
    };
    let sources =
        capture.units.iter().enumerate().map(|(index, it)| (source_name(index), it.source.clone()));
    for (name, bytes) in sources.chain(host.files()) {
        replace(&folder.join(names.push_mut(name)), |mut file| file.write_all(&bytes))?;
    }
    if clsan_reduce::is_launched(capture) {
        let path = folder.join(names.push_mut(format!("launch.{EXTENSION}")));
        replace(&path, |file| capture.write(file, packing, &mut |_| ()))?;
    }
    Ok(names)
}

fn replace(path: &Path, fill: impl FnOnce(&fs::File) -> std::io::Result<()>) -> Result<()> {
    let draft = path.with_extension("draft");
    let written = fs::File::create(&draft)
        .and_then(|file| fill(&file))
        .and_then(|()| fs::rename(&draft, path));
    written
        .inspect_err(|_| drop(fs::remove_file(&draft)))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Where the best so far is kept. It holds nothing else, so no input and no earlier result is lost.
pub struct Folder {
    pub path: PathBuf,
    names: Vec<String>,
}

impl Folder {
    /// Creates nothing yet.
    pub fn choose(wanted: Option<&Path>, input: &Path) -> Result<Self> {
        let stem = input.file_stem().unwrap_or_default().to_string_lossy();
        let numbered = (2..).map(|number| format!("{stem}-reduced-{number}"));
        let mut usual =
            std::iter::once(format!("{stem}-reduced")).chain(numbered).map(PathBuf::from);
        let path =
            wanted.map(Path::to_owned).or_else(|| usual.find(|it| it.symlink_metadata().is_err()));
        let folder = Self { path: path.unwrap_or_default(), names: Vec::new() };
        folder.ensure_empty()?;
        Ok(folder)
    }

    fn ensure_empty(&self) -> Result<()> {
        let name = self.path.display();
        match fs::read_dir(&self.path).map(|mut entries| entries.next()) {
            Ok(Some(_)) => bail!("{name} is not empty; name a new folder with -o"),
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                bail!("cannot write to {name}: {error}")
            }
            _ => Ok(()),
        }
    }

    pub fn save(
        &mut self,
        capture: &Capture,
        presentation: &Presentation,
        evidence: &Evidence,
        packing: Packing,
    ) -> Result<()> {
        if self.names.is_empty() {
            // Another reduction may have taken it since it was chosen.
            self.ensure_empty()?;
            fs::create_dir_all(&self.path)
                .with_context(|| format!("cannot write to {}", self.path.display()))?;
        }
        let names = write(&self.path, capture, presentation, evidence, packing)?;
        for stale in self.names.iter().filter(|name| !names.contains(name)) {
            let path = self.path.join(stale);
            let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        }
        self.names = names;
        Ok(())
    }
}
