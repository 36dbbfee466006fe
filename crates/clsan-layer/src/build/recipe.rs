//! Everything that a program was made from, kept so that it can be read again later.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use clsan_lang::{BuildOptions, Diagnostic, Environment, Input, Tokens};
use clsan_report::confinement::Confinement;
use parking_lot::Mutex;

use super::probe::Macros;
use super::{Checked, Target, not_understood, quoting, search_order};
use crate::session::unchecked;
use crate::{cache, naming};

pub type Files = BTreeMap<String, Arc<[u8]>>;

#[derive(Clone)]
pub struct Recipe {
    pub units: Vec<Arc<Unit>>,
    pub link_options: String,
}

/// One source, as it was compiled.
pub struct Unit {
    pub source: Arc<[u8]>,
    pub options: String,
    pub embedded_headers: Files,
    pub working_folder: PathBuf,
    /// The headers that were read from disk. Once this is set, the disk is not looked at again.
    pub files: Mutex<Option<Files>>,
    name: OnceLock<String>,
    named_files: OnceLock<Vec<naming::Match>>,
}

impl Unit {
    pub fn new(
        source: Arc<[u8]>,
        options: String,
        embedded_headers: Files,
        working_folder: PathBuf,
    ) -> Self {
        let (files, name, named_files) = Default::default();
        Self { source, options, embedded_headers, working_folder, files, name, named_files }
    }

    pub fn name(&self) -> &str {
        self.name.get_or_init(|| format!("<source {}>", &cache::key([&self.source])[..8]))
    }

    pub fn named_files(&self) -> &[naming::Match] {
        self.named_files.get_or_init(|| naming::files_within(&self.source, &self.working_folder))
    }

    /// The file and line that a line of the source string was read from.
    pub fn file_at(&self, line: u32) -> Option<(String, u32)> {
        let file = self.named_files().iter().find(|file| file.lines.contains(&line))?;
        Some((file.path.clone(), line - file.lines.start + 1))
    }

    pub fn build_options(&self) -> Checked<BuildOptions> {
        BuildOptions::parse(&self.options).map_err(|error| Box::new(unchecked(error.to_string())))
    }

    /// The bodies of the macros that the driver is known to predefine, and of each `-D` that it reads
    /// otherwise than it is spelled.
    pub fn macros(&self, target: Target) -> Checked<[BTreeMap<String, String>; 2]> {
        let spelled = self.build_options()?;
        let read = quoting::as_driver_reads(spelled.clone(), target)?;
        let changed = read.directives.iter().filter(|read| !spelled.directives.contains(read));
        let quoted = changed.filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
        let quoted = quoted.map(|(name, body)| (name.into(), body.into())).collect();
        Ok([Macros::of(target, driver_options(&read)).defined(), quoted])
    }

    pub fn preprocess_alone(self: &Arc<Self>, target: Target) -> Checked<()> {
        preprocess(std::slice::from_ref(self), target).map(drop)
    }
}

/// The options for a twin or a probe: no macros, since the text has none left, and no warnings.
pub fn driver_options(options: &BuildOptions) -> String {
    let is_kept = |option: &&str| {
        !option.starts_with("-W")
            && !["-w", "-create-library", "-enable-link-options"].contains(option)
    };
    options
        .others
        .iter()
        .map(String::as_str)
        .filter(is_kept)
        .chain(["-w"])
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn preprocess(units: &[Arc<Unit>], target: Target) -> Checked<Tokens> {
    let (tokens, errors) = preprocess_despite_errors(units, target)?;
    match errors.first() {
        Some(error) => Err(not_understood(error, &tokens, units)),
        None => Ok(tokens),
    }
}

/// Takes each macro that the driver has not been asked about for undefined, then asks about them
/// all at once, and starts again if any was defined. Stops after the first unit with errors.
pub fn preprocess_despite_errors(
    units: &[Arc<Unit>],
    target: Target,
) -> Checked<(Tokens, Vec<Diagnostic>)> {
    'attempt: loop {
        let mut tokens = Tokens::default();
        for unit in units {
            let options = quoting::as_driver_reads(unit.build_options()?, target)?;
            let macros = Macros::of(target, driver_options(&options));
            let known_files = unit.files.lock().clone();
            let (read, assumed, mentioned) = Default::default();
            let mut world =
                World { unit, target, known_files, read, macros: &macros, assumed, mentioned };
            let input = Input { name: unit.name(), source: unit.source.clone(), options: &options };
            let errors = tokens.add_unit_despite_errors(input, &mut world);
            if !world.assumed.is_empty() {
                macros.ask(
                    target,
                    world.assumed.iter().chain(&world.mentioned).map(String::as_str),
                )?;
                if world.assumed.iter().any(|name| macros.get(name).flatten().is_some()) {
                    continue 'attempt;
                }
            }
            unit.files.lock().get_or_insert(world.read);
            if !errors.is_empty() {
                return Ok((tokens, errors));
            }
        }
        return Ok((tokens, Vec::new()));
    }
}

struct World<'a> {
    unit: &'a Unit,
    target: Target,
    known_files: Option<Files>,
    read: Files,
    macros: &'a Macros,
    assumed: BTreeSet<String>,
    mentioned: BTreeSet<String>,
}

impl Environment for World<'_> {
    fn read(&mut self, path: &str) -> Option<Arc<[u8]>> {
        if let Some(files) = &self.known_files {
            return files.get(path).cloned();
        }
        let mut file = self.unit.working_folder.join(path);
        if crate::session::settings().hardens {
            let folders = self.unit.build_options().ok()?.include_folders;
            file = Confinement::to(&folders, &self.unit.working_folder).admit(&file)?;
        }
        let bytes: Arc<[u8]> = clsan_lang::read_source(file).ok()?.into();
        self.read.insert(path.to_owned(), bytes.clone());
        Some(bytes)
    }

    fn embedded_header(&mut self, name: &str) -> Option<Arc<[u8]>> {
        self.unit.embedded_headers.get(name).cloned()
    }

    fn prefers_include_folders(&mut self, delimited: &str) -> bool {
        // Under `--harden` the driver must not open a header that clsan has not admitted.
        !crate::session::settings().hardens
            && search_order::prefers_include_folders(self.unit, delimited, self.target)
                == Some(true)
    }

    fn driver_macro(&mut self, name: &str) -> Option<String> {
        self.macros.get(name).unwrap_or_else(|| {
            self.assumed.insert(name.to_owned());
            None
        })
    }

    fn may_ask_later(&mut self, name: &str) {
        self.mentioned.insert(name.to_owned());
    }
}
