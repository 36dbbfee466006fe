//! Writes a layout as a header for C11 and C++11, whose comments hold the signatures and the tables.
//!
//! Its structs are packed and spell out their padding, so that no host compiler's own alignment of
//! `cl_long` or `cl_float4` can move a member.

use std::fmt::Write;

use clsan_lang::{Kind, Program, RecordId, Scalar, Type};
use clsan_report::printable;
use clsan_report::wording::counted;

use super::{Kernel, Layout, Passing, Record};

const PRELUDE: &str = "#include <assert.h>\n#include <stddef.h>\n#include <CL/cl_platform.h>\n";

/// GCC warns of a packed struct that holds an aligned one, which is just what the kernel has.
const ALLOWING_PACKED: &str =
    "\n#if __GNUC__ >= 8\n#pragma GCC diagnostic ignored \"-Wpacked-not-aligned\"\n#endif\n";

/// The words that OpenCL C leaves free and C++ does not.
#[rustfmt::skip]
const RESERVED: [&str; 26] = [
    "and", "catch", "class", "compl", "concept", "delete", "explicit", "export", "friend", "mutable",
    "namespace", "new", "not", "operator", "or", "protected", "public", "requires", "template",
    "this", "throw", "try", "typename", "using", "virtual", "xor",
];

pub fn header(file: &str, program: &Program, layout: &Layout) -> String {
    let file = printable(file);
    let mut text = format!(
        "// The kernels of {file}, for a device with {}-bit pointers.\n",
        program.types.pointer_size * 8
    );
    layout.kernels.iter().for_each(|kernel| text += &signature(kernel));
    if !layout.records.is_empty() {
        text = text + "\n" + PRELUDE;
    }
    let host = Host { program, layout };
    let mut fields =
        layout.records.iter().flat_map(|record| &program.types.records[record.id].fields);
    if fields.any(|field| field.align < program.types.align_of(field.ty)) {
        text += ALLOWING_PACKED;
    }
    layout.records.iter().for_each(|record| text += &host.declaration(record));
    text
}

fn signature(kernel: &Kernel) -> String {
    let declarations: Vec<_> =
        kernel.parameters.iter().map(|parameter| &*parameter.declaration).collect();
    let mut text = format!("\n// __kernel void {}({})\n", kernel.name, declarations.join(", "));
    let width =
        kernel.parameters.iter().map(|parameter| parameter.name.chars().count()).max().unwrap_or(0);
    for (index, parameter) in kernel.parameters.iter().enumerate() {
        let passing = match parameter.passing {
            Passing::Handle(name) => format!("a {name}"),
            Passing::LocalMemory => "a size, and NULL".into(),
            Passing::Value(Some(size)) => counted(size, "byte", "bytes"),
            Passing::Value(None) => "a value whose size the driver decides".into(),
        };
        let _ = writeln!(text, "// {index:3}  {:width$}  {passing}", parameter.name);
    }
    text
}

fn identifier(name: &str) -> String {
    if RESERVED.contains(&name) { format!("{name}_") } else { name.to_owned() }
}

struct Host<'a> {
    program: &'a Program,
    layout: &'a Layout,
}

impl Host<'_> {
    fn record_name(&self, id: RecordId) -> String {
        let record = &self.program.types.records[id];
        let own = |id: RecordId| {
            self.program.types.records[id].typedef_name.or(self.program.types.records[id].tag)
        };
        let index = self.layout.records.iter().position(|record| record.id == id).unwrap_or(0);
        // A tag and a typedef of different records may be spelled alike.
        let is_taken = self.layout.records[..index].iter().any(|other| own(other.id) == own(id));
        match own(id).map(|name| self.program.name(name)) {
            Some(name) if is_taken => format!("{name}_{index}"),
            Some(name) => identifier(name),
            None => format!("unnamed_{}_{index}", if record.is_union { "union" } else { "struct" }),
        }
    }

    fn member(&self, ty: Type, name: &str) -> String {
        let types = &self.program.types;
        let element = |scalar: Scalar| if scalar == Scalar::Bool { "uchar" } else { scalar.name() };
        match types.kind(ty) {
            Kind::Array(inner, length) => {
                self.member(inner, &format!("{name}[{}]", length.known().unwrap_or(0)))
            }
            Kind::Record(id) => format!("{} {name}", self.record_name(id)),
            Kind::Scalar(scalar) | Kind::Atomic(scalar, _) if scalar.size() <= 8 => {
                format!("cl_{} {name}", element(scalar))
            }
            Kind::Vector(scalar, lanes) => format!("cl_{}{lanes} {name}", element(scalar)),
            Kind::Pointer(_) => format!("cl_{} {name}", types.size_t(false).name()),
            _ => format!("cl_uchar {name}[{}]", types.size_of(ty).unwrap_or(0)),
        }
    }

    fn declaration(&self, record: &Record) -> String {
        let (own, name) = (&self.program.types.records[record.id], self.record_name(record.id));
        let (mut rows, mut assertions, mut padding) = (Vec::new(), String::new(), 0);
        let mut pad = |rows: &mut Vec<_>, end: u64, size: u64| {
            let (offset, length) = if own.is_union { (0, end) } else { (end - size, size) };
            if size > 0 {
                rows.push((
                    format!("cl_uchar padding_at_{}[{length}];", end - size),
                    format!("offset {offset}: padding"),
                ));
            }
            padding += size;
        };
        for (index, (member, field)) in record.members.iter().zip(&own.fields).enumerate() {
            pad(&mut rows, member.offset, member.padding_before);
            let called = if member.name.is_empty() {
                format!("unnamed_{index}")
            } else {
                identifier(&member.name)
            };
            let facts = format!(
                "offset {}, size {}, alignment {}: {}",
                member.offset, member.size, member.alignment, member.type_name
            );
            rows.push((self.member(field.ty, &called) + ";", facts));
            let _ = writeln!(
                assertions,
                "static_assert(offsetof({name}, {called}) == {}, \"as on the device\");",
                member.offset
            );
        }
        pad(&mut rows, record.size, record.tail_padding);

        let (size, keyword) = (record.size, if own.is_union { "union" } else { "struct" });
        let mut text = format!(
            "\n// {}: size {size}, alignment {}, padding {padding}\n",
            record.name, record.alignment
        );
        let _ = writeln!(
            text,
            "typedef {keyword} __attribute__((packed, aligned({}))) {name} {{",
            own.align
        );
        let width = rows.iter().map(|(code, _)| code.chars().count()).max().unwrap_or(0);
        rows.iter().for_each(|(code, facts)| _ = writeln!(text, "    {code:width$} // {facts}"));
        text + &format!(
            "}} {name};\nstatic_assert(sizeof({name}) == {size}, \"as on the device\");\n"
        ) + &assertions
    }
}
