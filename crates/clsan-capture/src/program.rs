//! Reads a capture's source as the recording driver did, with no driver.

use std::path::Path;
use std::sync::Arc;

use clsan_lang::{BuildOptions, Diagnostic, Environment, FunctionId, Input, Program, Span, Tokens};

use crate::{Argument, Capture, Header, Layout, Unit, Value, headers, tree};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(String);

struct World<'a> {
    unit: &'a Unit,
    options: &'a BuildOptions,
    /// Looked at before the unit's own headers.
    disk: Option<&'a Path>,
    read_from_disk: Vec<Header>,
}

impl Environment for World<'_> {
    fn read(&mut self, path: &str) -> Option<Arc<[u8]>> {
        if let Some(text) = self.disk.and_then(|folder| headers::read_file(&folder.join(path))) {
            return Some(
                self.read_from_disk.push_mut(Header { path: path.into(), text }).text[..].into(),
            );
        }
        let way = |path| tree::resolve(&self.unit.folder, path);
        let header = self.unit.headers.iter().find(|header| way(&header.path) == way(path))?;
        Some(header.text[..].into())
    }

    fn embedded_header(&mut self, name: &str) -> Option<Arc<[u8]>> {
        Some(self.unit.embedded_headers.iter().find(|it| it.path == name)?.text[..].into())
    }

    fn driver_macro(&mut self, name: &str) -> Option<String> {
        match &self.unit.driver_macros {
            Some(macros) => macros.get(name).cloned(),
            None => self.options.standard_macro(name),
        }
    }
}

fn unit_name(index: usize) -> String {
    format!("<unit {index}>")
}

impl Unit {
    fn build_options(&self) -> Result<BuildOptions, ParseError> {
        let mut options =
            BuildOptions::parse(&self.options).map_err(|error| ParseError(error.to_string()))?;
        for directive in &mut options.directives {
            let name = directive.strip_prefix("#define ").and_then(|rest| rest.split(' ').next());
            if let Some((name, body)) = name.and_then(|it| self.quoted_macros.get_key_value(it)) {
                *directive = format!("#define {name} {body}");
            }
        }
        Ok(options)
    }

    /// Those that the preprocessor reads, up to any error.
    pub(crate) fn headers_on_disk(&self, working_folder: &Path) -> Vec<Header> {
        let (options, disk) = (&self.build_options().unwrap_or_default(), Some(working_folder));
        let mut world = World { unit: self, options, disk, read_from_disk: Vec::new() };
        let input = Input { name: Self::UNNAMED, source: self.source[..].into(), options };
        let _ = clsan_lang::with_large_stack(|| Tokens::default().add_unit(input, &mut world));
        world.read_from_disk
    }
}

impl Capture {
    fn explain(&self, error: Diagnostic, tokens: &Tokens) -> ParseError {
        let (file, line) = self.place(tokens, error.span);
        ParseError(format!("{file}:{line}: {}", error.message))
    }

    /// The preprocessed units. Call it in [`clsan_lang::with_large_stack`].
    pub fn tokens(&self) -> Result<Tokens, ParseError> {
        let mut tokens = Tokens::default();
        for (index, unit) in self.units.iter().enumerate() {
            let (options, name) = (&unit.build_options()?, &unit_name(index));
            let mut world = World { unit, options, disk: None, read_from_disk: Vec::new() };
            let input = Input { name, source: unit.source[..].into(), options };
            tokens.add_unit(input, &mut world).map_err(|error| self.explain(error, &tokens))?;
        }
        Ok(tokens)
    }

    /// The typed tree and its kernel. Call it, and walk the tree, in [`clsan_lang::with_large_stack`].
    pub fn parse(&self) -> Result<(Program, FunctionId), ParseError> {
        let program = clsan_lang::parse(self.tokens()?, u64::from(self.address_bits / 8))
            .map_err(|failure| self.explain(failure.0, &failure.1))?;
        let Some(kernel) = program.kernel_named(&self.kernel) else {
            return Err(ParseError(format!("the source has no kernel `{}`", self.kernel)));
        };
        Ok((program, kernel))
    }

    /// The file and line of a span in what [`Self::parse`] gave.
    pub fn place(&self, tokens: &Tokens, span: Span) -> (String, u32) {
        let position = tokens.sources.position(span);
        let Some(index) = (0..self.units.len()).find(|&it| unit_name(it) == position.name) else {
            return (position.name, position.line);
        };
        let (file, line) =
            self.units[index].file_at(position.line).unwrap_or((Unit::UNNAMED, position.line));
        (file.into(), line)
    }

    /// The same launch of other sources, one for each unit, which have been preprocessed.
    pub fn with_preprocessed(&self, sources: Vec<String>) -> Result<Self, ParseError> {
        let unit = |(old, source): (&Unit, String)| {
            let unit = Unit::new(source, old.build_options()?.others.join(" "));
            Ok(Unit { driver_macros: old.driver_macros.clone(), ..unit })
        };
        let units = self.units.iter().zip(sources).map(unit).collect::<Result<_, _>>()?;
        Ok(Self { units, ..self.clone() })
    }
}

impl Argument {
    /// One for each of a kernel's parameters, all with a null value.
    pub fn declared_by(program: &Program, kernel: FunctionId) -> Vec<Self> {
        let parameters = program[kernel].definition.iter().flat_map(|it| &it.parameters);
        let argument = |variable: &clsan_lang::Variable| Self {
            name: variable.name.map_or("", |name| program.name(name)).to_owned(),
            type_name: program.describe(variable.ty.unqualified()),
            layout: Layout::of(program, program.types.pointee(variable.ty).unwrap_or(variable.ty)),
            value: Value::Null,
        };
        parameters.map(|&parameter| argument(&program[parameter])).collect()
    }
}
