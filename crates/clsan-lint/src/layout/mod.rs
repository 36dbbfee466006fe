//! Each kernel's signature, the layout of the structs that it takes, and their declarations for a host.

mod header;

use clsan_lang::{Kind, Program, RecordId, Space, Type};

pub use self::header::header;

pub struct Kernel {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// Those that its parameters lead to.
    records: Vec<RecordId>,
}

pub struct Parameter {
    pub name: String,
    /// As the kernel declares it, with typedefs of plain types resolved.
    pub declaration: String,
    pub passing: Passing,
}

/// What the host gives to `clSetKernelArg`.
pub enum Passing {
    /// A `cl_mem` or a `cl_sampler`, or the like.
    Handle(&'static str),
    /// A size and NULL.
    LocalMemory,
    /// This many bytes, if the source tells.
    Value(Option<u64>),
}

pub struct Record {
    /// As the kernel names it, such as `struct particle`.
    pub name: String,
    pub size: u64,
    pub alignment: u64,
    pub members: Vec<Member>,
    /// Bytes after the last member.
    pub tail_padding: u64,
    id: RecordId,
}

pub struct Member {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub type_name: String,
    pub offset: u64,
    pub size: u64,
    pub alignment: u64,
    /// Bytes between the member before and this one.
    pub padding_before: u64,
}

pub struct Layout {
    pub kernels: Vec<Kernel>,
    /// Each after those that it holds.
    pub records: Vec<Record>,
}

impl Layout {
    pub fn of(program: &Program) -> Self {
        let mut layout = Self { kernels: Vec::new(), records: Vec::new() };
        for kernel in program.kernels().map(|id| &program[id]) {
            let mut seen = Vec::new();
            let ids = kernel.definition.iter().flat_map(|definition| &definition.parameters);
            let parameters = ids.map(|&id| {
                let (name, ty) =
                    (program[id].name.map_or("", |name| program.name(name)), program[id].ty);
                layout.add_records_of(program, ty, &mut seen);
                let record_name = |id| program.types.record_name(id, &program.tokens);
                let declaration =
                    program.types.declare(ty.in_space(Space::Unqualified), name, &record_name);
                Parameter { name: name.to_owned(), declaration, passing: passing(program, ty) }
            });
            let (name, parameters) = (program.name(kernel.name).to_owned(), parameters.collect());
            layout.kernels.push(Kernel { name, parameters, records: seen });
        }
        layout
    }

    pub fn records_of(&self, kernel: &Kernel) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(|record| kernel.records.contains(&record.id))
    }

    fn add_records_of(&mut self, program: &Program, ty: Type, seen: &mut Vec<RecordId>) {
        let types = &program.types;
        let id = match types.kind(ty) {
            Kind::Pointer(inner) | Kind::Array(inner, _) => {
                return self.add_records_of(program, inner, seen);
            }
            Kind::Record(id) if !seen.contains(&id) => id,
            _ => return,
        };
        seen.push(id);
        let record = &types.records[id];
        let Some(size) = record.size else { return };
        let (pointers, held): (Vec<_>, Vec<_>) =
            record.fields.iter().map(|field| field.ty).partition(|&ty| holds_pointers(program, ty));
        held.into_iter().for_each(|ty| self.add_records_of(program, ty, seen));
        let mut end = 0;
        let members = record.fields.iter().map(|field| {
            let size = types.size_of(field.ty).unwrap_or(0);
            let padding_before = field.offset.saturating_sub(end);
            end = end.max(field.offset + size);
            Member {
                name: field.name.map_or("", |name| program.name(name)).to_owned(),
                type_name: program.describe(field.ty),
                offset: field.offset,
                size,
                alignment: field.align,
                padding_before,
            }
        });
        let (name, members) = (types.record_name(id, &program.tokens), members.collect());
        // A typedef may ask for more than the record itself does.
        let alignment = types.align_of(ty).max(record.align);
        if self.records.iter().all(|known| known.id != id) {
            self.records.push(Record {
                name,
                size,
                alignment,
                members,
                tail_padding: size - end,
                id,
            });
        }
        pointers.into_iter().for_each(|ty| self.add_records_of(program, ty, seen));
    }
}

fn holds_pointers(program: &Program, ty: Type) -> bool {
    match program.types.kind(ty) {
        Kind::Array(element, _) => holds_pointers(program, element),
        kind => matches!(kind, Kind::Pointer(_)),
    }
}

fn passing(program: &Program, ty: Type) -> Passing {
    match program.types.kind(ty) {
        Kind::Pointer(pointee) if pointee.space == Space::Local => Passing::LocalMemory,
        Kind::Pointer(_) | Kind::Image(_) | Kind::Pipe => Passing::Handle("cl_mem"),
        Kind::Sampler => Passing::Handle("cl_sampler"),
        Kind::Opaque("queue_t") => Passing::Handle("cl_command_queue"),
        _ => Passing::Value(program.types.size_of(ty)),
    }
}
