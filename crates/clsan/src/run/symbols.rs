//! Functions, files and lines for addresses in executables and libraries.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use addr2line::Loader;
use clsan_report::Frame;
use object::{Object, ObjectSymbol, ReadCache, SymbolKind};

const DEBUG_FOLDER: &str = "/usr/lib/debug";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub frame: Frame,
    /// 0 if it is not known.
    pub column: u32,
}

#[derive(Default)]
pub struct Symbols(HashMap<PathBuf, Module>);

#[derive(Default)]
struct Module {
    debug: Option<Loader>,
    /// With their ends: in a stripped library, the nearest name is mostly another function's.
    functions: Vec<(Range<u64>, String)>,
    known: HashMap<u64, Vec<Place>>,
}

impl Symbols {
    /// At least one, and more where calls were inlined. The innermost is first.
    pub fn places(&mut self, path: &Path, address: u64) -> Vec<Place> {
        let module =
            self.0.entry(path.to_owned()).or_insert_with(|| Module::read(path).unwrap_or_default());
        if let Some(places) = module.known.get(&address) {
            return places.clone();
        }
        let mut places = module.inlined_calls(address).unwrap_or_default();
        if places.is_empty() {
            places.push(Place { frame: Frame::default(), column: 0 });
        }
        if let Some(Place { frame: Frame { function: unnamed @ None, .. }, .. }) = places.last_mut()
        {
            let symbol = module.functions.iter().find(|(range, _)| range.contains(&address));
            *unnamed = Some(match symbol {
                Some((_, name)) => addr2line::demangle_auto(name.into(), None).into_owned(),
                None => format!("{}+{address:#x}", path.file_name().unwrap_or_default().display()),
            });
        }
        module.known.insert(address, places.clone());
        places
    }
}

impl Module {
    fn read(path: &Path) -> Option<Self> {
        let data = ReadCache::new(File::open(path).ok()?);
        let file = object::File::parse(&data).ok()?;
        let symbols = file.symbols().chain(file.dynamic_symbols());
        let functions =
            symbols.filter(|symbol| symbol.kind() == SymbolKind::Text).filter_map(|it| {
                Some((
                    it.address()..it.address().checked_add(it.size())?,
                    it.name().ok()?.to_owned(),
                ))
            });
        let debug_file = match file.has_debug_symbols() {
            true => Some(path.to_owned()),
            false => separate_debug_file(path, &file),
        };
        Some(Self {
            debug: debug_file.and_then(|path| Loader::new(path).ok()),
            functions: functions.collect(),
            known: HashMap::new(),
        })
    }

    fn inlined_calls(&self, address: u64) -> Option<Vec<Place>> {
        let (mut frames, mut places) = (self.debug.as_ref()?.find_frames(address).ok()?, vec![]);
        while let Some(addr2line::Frame { function, location, .. }) = frames.next().ok()? {
            let location = location.filter(|at| at.file.is_some() && at.line.is_some());
            let frame = Frame {
                function: function.and_then(|name| Some(name.demangle().ok()?.into_owned())),
                file: location.as_ref().and_then(|at| at.file).map(str::to_owned),
                line: location.as_ref().and_then(|at| at.line),
            };
            places.push(Place { frame, column: location.and_then(|at| at.column).unwrap_or(0) });
        }
        Some(places)
    }
}

/// Where a distribution's debug package or `objcopy --add-gnu-debuglink` leaves it.
fn separate_debug_file<'a>(path: &Path, file: &impl Object<'a>) -> Option<PathBuf> {
    let by_id =
        file.build_id().ok().flatten().and_then(<[u8]>::split_first).map(|(first, rest)| {
            let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
            PathBuf::from(format!("{DEBUG_FOLDER}/.build-id/{first:02x}/{rest}.debug"))
        });
    let link = file.gnu_debuglink().ok().flatten();
    let beside = link.map(|(name, _)| path.with_file_name(std::ffi::OsStr::from_bytes(name)));
    by_id.into_iter().chain(beside).find(|candidate| candidate.is_file())
}
