//! Loops in two versions.
//!
//! ```text
//! for (int k = first; k < end; k++) sum += b[cols[k]];
//!
//! { int k = first;
//!   ok = cols[first] to cols[end - 1] are inside, and b is not empty;
//!   if (ok) { save k and sum;
//!             for (; k < end; k++) sum += b[clamped(cols[k])];
//!             if (an index was clamped) { put back k and sum; ok = false; } }
//!   if (!ok) for (; k < end; k++) sum += load(&b[load(&cols[k])]); }
//! ```

use clsan_analysis::hoist::{Hoist, Range, Root, Term, TermId};
use clsan_lang::{Callee, ExprId, ExprKind, Loop, StmtId, Type};

use super::loops::add_to_condition;
use super::state::Bounds;
use crate::interface::object_word;
use crate::runtime::HOIST;
use crate::writer::Writer;

const LIMIT: &str = "__clsan_limit";

fn span(term: TermId) -> String {
    format!("__clsan_span_{term}")
}

fn guess(index: usize) -> String {
    format!("__clsan_guess_{index}")
}

/// The terms that the test depends on, in order.
fn needed_terms(hoist: &Hoist) -> impl Iterator<Item = TermId> {
    let mut is_needed = vec![false; hoist.terms.len()];
    let steps = hoist.ranges.iter().flat_map(|range| &range.steps);
    steps.map(|step| step.0).chain(hoist.rounds).for_each(|term| is_needed[term] = true);
    for (id, term) in hoist.terms.iter().enumerate().rev() {
        if is_needed[id] {
            term.operands().into_iter().for_each(|operand| is_needed[operand] = true);
        }
    }
    (0..hoist.terms.len()).filter(move |&term| is_needed[term])
}

impl Bounds<'_> {
    pub fn versioned_loop(&self, out: &mut Writer, stmt: StmtId, parts: &Loop, hoist: &Hoist) {
        let (program, tokens) = (out.program, out.program[stmt].tokens);
        out.helpers.include(HOIST);
        let mut lines = Vec::from_iter(self.take_start(out, parts));
        let pragmas = out.text.take_pragmas_before(tokens.start);
        let edits = out.text.split_off(tokens);
        let outside = std::mem::replace(&mut out.text, edits.clone());
        if let Some(limit) = hoist.limit {
            let declaration = out.declare(program[limit].ty.unqualified(), LIMIT);
            lines.push(format!("{declaration} = {};", out.value(limit)));
            out.text = edits.clone();
        }
        let checked = self.loop_text(out, stmt, parts);

        out.text = edits;
        let unchecked = out.unchecked.len();
        self.fast_version.set(Some(stmt));
        let fast = self.loop_text(out, stmt, parts);
        self.fast_version.set(None);
        out.unchecked.truncate(unchecked);
        out.text = outside;

        lines.extend(entry_test(out, hoist));
        let (save, restore) = undoing(out, hoist);
        lines.push(format!(
            "if (__CLSAN_MAY_SPLIT && __clsan_ok) {{{save}{pragmas}\n{fast}{restore}\n}}"
        ));
        lines.push(format!(
            "if (__CLSAN_UNLIKELY(!(__CLSAN_MAY_SPLIT && __clsan_ok))) {{{pragmas}\n{checked}\n}}"
        ));
        out.text.replace(tokens, format!("{{\n{}\n}}", lines.join("\n")));
    }

    /// The loop's initializer, which leaves an empty statement in its place.
    pub(super) fn take_start(&self, out: &mut Writer, parts: &Loop) -> Option<String> {
        let tokens = out.program[parts.start?].tokens;
        out.statement(parts.start?);
        let text = out.text.take(tokens);
        out.text.replace(tokens, ";".into());
        Some(text)
    }

    /// The loop without its initializer.
    pub(super) fn loop_text(&self, out: &mut Writer, stmt: StmtId, parts: &Loop) -> String {
        [parts.condition, parts.step].into_iter().flatten().for_each(|edge| out.rewrite(edge));
        out.statement(parts.body);
        match self.fast_loop() {
            Some(hoist) if hoist.must_watch_guesses => {
                add_to_condition(out, parts, &all_right(hoist))
            }
            _ => self.limit_loop(out, stmt, parts),
        }
        out.text.take(out.program[stmt].tokens)
    }
}

/// In a fast version, clamps `expr` if it is a guessed index, and replaces it if it is the limit.
pub fn apply_hoist(out: &mut Writer, expr: ExprId, hoist: &Hoist) {
    let (tokens, ty) = (out.program[expr].tokens, out.program[expr].ty);
    if let Some(index) = hoist.guesses.iter().position(|guess| guess.index == expr) {
        let width = if out.program.types.size_of(ty) > Some(4) { "_long" } else { "" };
        let (before, after) =
            (format!("__clsan_clamped{width}(("), format!("), &{})", guess(index)));
        out.text.surround(tokens, &before, &after);
    } else if hoist.limit == Some(expr) {
        out.replace(expr, LIMIT.into());
    }
}

/// Declares `__clsan_ok`, and the guesses.
fn entry_test(out: &Writer, hoist: &Hoist) -> Vec<String> {
    let is_unspent = if hoist.drops_limits { "!__clsan->spent" } else { "true" };
    let mut lines = vec![format!("bool __clsan_ok = {is_unspent};")];
    lines.extend(needed_terms(hoist).map(|term| {
        let call = term_call(out, hoist, term);
        format!("__clsan_span {} = __clsan_{call}, &__clsan_ok);", span(term))
    }));
    lines.extend(hoist.rounds.map(span).map(|counter| {
        format!("__clsan_ok &= (long){counter}.high - {counter}.low < __CLSAN_ROUNDS_AFTER_FAULT;")
    }));
    for (index, range) in hoist.ranges.iter().enumerate() {
        let is_kept = hoist.guesses.iter().any(|guess| guess.ranges.contains(&index));
        let keep = if is_kept { format!("ulong __clsan_slack_{index} = ") } else { String::new() };
        lines.push(format!("{keep}{};", slack(out, range)));
    }
    for (name, each) in (0..).map(guess).zip(&hoist.guesses) {
        lines.push(format!("__clsan_guess {name} = {{0x7fffffff, 0}};"));
        lines.extend(each.ranges.iter().map(|range| {
            format!("__clsan_confine(&{name}, __clsan_slack_{range}, {});", each.stride)
        }));
    }
    lines
}

/// The call that computes a term, without its prefix and its last argument.
fn term_call(out: &Writer, hoist: &Hoist, term: TermId) -> String {
    let program = out.program;
    let read = |ty: Type, text: &str| {
        let signed = if program.types.size_of(ty) > Some(4) { "long" } else { "int" };
        format!("exactly(({signed}){text}")
    };
    match hoist.terms[term] {
        Term::Constant(value) => format!("exactly({value}L"),
        Term::Variable(id) => read(program[id].ty, &out.variable_name(id)),
        Term::Limit(limit) => read(program[limit].ty, LIMIT),
        Term::Value(expr) => read(program[expr].ty, &outside_spelling(out, expr)),
        Term::Binary(operation, left, right) => {
            let name = format!("{operation:?}").to_lowercase();
            format!("{name}({}, {}", span(left), span(right))
        }
        Term::Within(inner, least, greatest) => {
            format!("inside({}, {least}, {greatest}", span(inner))
        }
        Term::Counter { first, last, step } => {
            // Dividing by a step that is not constant would cost more than it gains.
            let grain =
                if let Term::Constant(amount) = hoist.terms[step] { amount.max(1) } else { 1 };
            format!("counter({}, {}, {}, {grain}", span(first), span(last), span(step))
        }
    }
}

/// A constant argument may use names that only the loop declares.
fn outside_spelling(out: &Writer, expr: ExprId) -> String {
    let program = out.program;
    match program[expr].kind {
        ExprKind::Call { callee: Callee::Builtin(name, _), ref arguments } => {
            format!("{}({})", program.name(name), program.constant(arguments[0]).unwrap_or(0))
        }
        _ => out.as_written(expr),
    }
}

fn slack(out: &Writer, range: &Range) -> String {
    let &Range { offset, size, alignment, mode, .. } = range;
    let [low, high] = ["low", "high"].map(|end| {
        let step = |&(term, stride)| format!(" + {}.{end} * {stride}L", span(term));
        format!("{offset}L{}", range.steps.iter().map(step).collect::<String>())
    });
    match range.root {
        Root::Sized(whole) => {
            format!("__clsan_slack({low}, {high}, {size}, {whole}, &__clsan_ok)")
        }
        Root::Pointer(id) => {
            let pointee = out.program.types.pointee(out.program[id].ty).unwrap_or(Type::VOID);
            let at = format!("__clsan_at_{}({})", pointee.space.name(), out.variable_name(id));
            let forbidden = (u32::from(mode.reads()) * object_word::WRITE_ONLY)
                | (u32::from(mode.writes()) * object_word::READ_ONLY);
            format!(
                "__clsan_slack_from(__clsan_as_it_is({at}, __clsan), {low}, {high}, {size}, {alignment}, {forbidden:#x}u, {}, &__clsan_ok)",
                out.bounds_variable(id)
            )
        }
    }
}

/// What goes before and after the fast version, to take it back if a guess was wrong.
fn undoing(out: &Writer, hoist: &Hoist) -> (String, String) {
    if hoist.guesses.is_empty() {
        return Default::default();
    }
    let (mut save, mut restore) = (String::new(), String::new());
    for (index, &id) in hoist.changed.iter().enumerate() {
        let (ty, name) = (out.program[id].ty, out.variable_name(id));
        let copy = format!("__clsan_saved_{index}");
        save += &format!("\n{} = {name};", out.declare(ty.unqualified(), &copy));
        restore += &format!(" {name} = {copy};");
        if out.program.types.pointee(ty).is_some() {
            save += &format!("\n__clsan_bounds {copy}_bounds = {};", out.bounds_variable(id));
            restore += &format!(" {} = {copy}_bounds;", out.bounds_variable(id));
        }
    }
    let wrong = format!("__CLSAN_UNLIKELY(!{})", all_right(hoist));
    (save, format!("\nif ({wrong}) {{{restore} __clsan_ok = false; }}"))
}

fn all_right(hoist: &Hoist) -> String {
    let each = (0..hoist.guesses.len()).map(|index| format!("__clsan_was_right({})", guess(index)));
    format!("({})", each.collect::<Vec<_>>().join(" & "))
}
