//! Names for types.
//!
//! Helpers stand outside functions and temporaries at their top, so every type must have a name
//! there. A record without a tag is given one, and a record that is declared inside a function
//! moves out in front of it under a name of its own.

use clsan_lang::{Definition, Kind, Length, RecordId, StmtKind, TokenRange, Type};

use super::Emitter;
use crate::Element;

impl Emitter<'_> {
    fn record_tag(&self, id: RecordId) -> String {
        let record = &self.program.types.records[id];
        match (record.tag, record.typedef_name) {
            (Some(tag), _) if !record.is_block_scoped => self.program.name(tag).to_owned(),
            // The same in every unit, as the tag is part of an overloaded function's symbol.
            (_, Some(name)) if !record.is_block_scoped => {
                format!("__clsan_record_{}", self.program.name(name))
            }
            _ => format!("__clsan_record_{}", id.into_raw()),
        }
    }

    fn record_keyword(&self, id: RecordId) -> &'static str {
        if self.program.types.records[id].is_union { "union" } else { "struct" }
    }

    fn record_name(&self, id: RecordId) -> String {
        format!("{} {}", self.record_keyword(id), self.record_tag(id))
    }

    pub(super) fn declare(&self, ty: Type, name: &str) -> String {
        self.program.types.declare(ty, name, &|id| self.record_name(id))
    }

    pub(super) fn spell(&self, ty: Type) -> String {
        self.declare(ty, "")
    }

    /// Whether a variable of this type can be declared and assigned.
    pub(super) fn is_storable(&self, ty: Type) -> bool {
        match self.program.types.kind(ty) {
            Kind::Scalar(_) | Kind::Vector(..) | Kind::Opaque(_) | Kind::Record(_) => true,
            Kind::Pointer(pointee) => self.is_spellable(pointee),
            _ => false,
        }
    }

    pub(super) fn is_spellable(&self, ty: Type) -> bool {
        match self.program.types.kind(ty) {
            Kind::Array(element, length) => length != Length::Unknown && self.is_spellable(element),
            Kind::Pointer(pointee) => self.is_spellable(pointee),
            Kind::Unknown | Kind::Function(_) | Kind::Block(_) | Kind::Pipe => false,
            _ => true,
        }
    }

    /// What an index into `ty` counts: `ty` itself, or the innermost elements of an array.
    pub(super) fn element(&self, ty: Type) -> Option<Element> {
        match self.program.types.kind(ty) {
            Kind::Array(element, _) => self.element(element),
            Kind::Void => None,
            _ => Some(Element {
                name: self.program.describe(ty.unqualified()),
                size: self.program.types.size_of(ty).filter(|&size| size > 0)?,
            }),
        }
    }

    pub(super) fn name_records(&mut self) {
        for (id, record) in self.program.types.records.iter() {
            if record.tag.is_none() && !record.is_block_scoped && !record.is_anonymous_member {
                self.text.insert_before(record.brace, &format!("{} ", self.record_tag(id)));
            }
        }
    }

    /// Takes the records that are declared inside `function` out of it, and returns their text.
    pub(super) fn hoist_records(&mut self, function: &Definition) -> String {
        let records = &self.program.types.records;
        let mut inside: Vec<_> = (self.objects.block_scoped_records(function.tokens).iter())
            .map(|&(_, id)| (id, &records[id]))
            .filter(|(_, record)| !record.is_anonymous_member)
            .collect();
        inside.sort_by_key(|(_, record)| record.definition.map(|definition| definition.end));
        let mut text: String =
            inside.iter().map(|&(id, _)| format!("{};\n", self.record_name(id))).collect();
        for &(id, record) in &inside {
            record.mentions.iter().for_each(|&mention| self.refer_to_hoisted(id, mention));
        }
        let mut enums = Vec::new();
        for (id, record) in inside {
            if let Some(definition) = record.definition {
                text += &format!("{};\n", self.record_definition(id, &self.record_tag(id)));
                enums.extend(record.enums.iter().map(|&range| (range, self.text.text(range))));
                self.refer_to_hoisted(id, definition);
            }
        }
        for (range, definition) in enums.into_iter().rev() {
            self.keep_enum(function, range, &definition);
        }
        text
    }

    fn refer_to_hoisted(&mut self, id: RecordId, specifier: TokenRange) {
        // On its own, `struct tag;` would declare a new type that hides the hoisted one.
        let stands_alone = self.program.tokens.spelling(specifier.end) == ";";
        self.text
            .replace(specifier, if stands_alone { String::new() } else { self.record_name(id) });
    }

    /// An enum that a hoisted record defined stays behind, ahead of the declaration that held it.
    fn keep_enum(&mut self, function: &Definition, range: TokenRange, definition: &str) {
        let statements = self.program.stmts_in(function.body).map(|stmt| &self.program[stmt]);
        let holder = statements.filter(|stmt| stmt.tokens.contains(range)).last();
        if let Some(stmt) = holder.filter(|stmt| matches!(stmt.kind, StmtKind::Declaration(_))) {
            self.text.insert_before(stmt.tokens.start, &format!("{definition}; "));
        }
    }

    /// Spelled from the types, since the original text may use names that are local too.
    fn record_definition(&self, id: RecordId, tag: &str) -> String {
        let types = &self.program.types;
        let record = &types.records[id];
        let member = |field: &clsan_lang::Field| match (field.name, types.kind(field.ty)) {
            (None, Kind::Record(inner)) => format!(" {};", self.record_definition(inner, "")),
            (name, _) => {
                let declaration =
                    self.declare(field.ty, name.map_or("", |name| self.program.name(name)));
                let is_natural = field.align == types.align_of(field.ty.unqualified())
                    && !matches!(types.kind(field.ty), Kind::Array(..));
                match is_natural || record.size.is_none() {
                    true => format!(" {declaration};"),
                    false => {
                        format!(" {declaration} __attribute__((packed, aligned({})));", field.align)
                    }
                }
            }
        };
        let members: String = record.fields.iter().map(member).collect();
        format!(
            "{} {tag} {{{members} }} __attribute__((aligned({})))",
            self.record_keyword(id),
            record.align
        )
    }
}
