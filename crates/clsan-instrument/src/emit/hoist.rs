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
use clsan_lang::{Callee, ExprId, ExprKind, Loop, Rewriter, StmtId, Type};

use super::Emitter;
use crate::{object_word, runtime};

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

impl<'a> Emitter<'a> {
    pub(super) fn versioned_loop(&mut self, stmt: StmtId, parts: &Loop, hoist: &'a Hoist) {
        let (program, tokens) = (self.program, self.program[stmt].tokens);
        self.helpers.include(runtime::HOIST);
        let mut lines = Vec::new();
        if let Some(start) = parts.start {
            self.statement(start);
            lines.push(self.text.take(program[start].tokens));
            self.text.replace(program[start].tokens, ";".into());
        }
        let pragmas = self.text.take_pragmas_before(tokens.start);
        let edits = self.text.split_off(tokens);
        let outside = std::mem::replace(&mut self.text, edits.clone());
        if let Some(limit) = hoist.limit {
            let declaration = self.declare(program[limit].ty.unqualified(), LIMIT);
            lines.push(format!("{declaration} = {};", self.value(limit)));
            self.text = edits.clone();
        }
        let checked = self.loop_text(stmt, parts);

        self.text = edits;
        let unchecked = self.unchecked.len();
        self.fast_loop = Some(hoist);
        let fast = self.loop_text(stmt, parts);
        self.fast_loop = None;
        self.unchecked.truncate(unchecked);
        self.text = outside;

        lines.extend(self.entry_test(hoist));
        let (save, restore) = self.undoing(hoist);
        lines.push(format!(
            "if (__CLSAN_MAY_SPLIT && __clsan_ok) {{{save}{pragmas}\n{fast}{restore}\n}}"
        ));
        lines.push(format!(
            "if (__CLSAN_UNLIKELY(!(__CLSAN_MAY_SPLIT && __clsan_ok))) {{{pragmas}\n{checked}\n}}"
        ));
        self.text.replace(tokens, format!("{{\n{}\n}}", lines.join("\n")));
    }

    /// The loop without its initializer.
    fn loop_text(&mut self, stmt: StmtId, parts: &Loop) -> String {
        [parts.condition, parts.step].into_iter().flatten().for_each(|edge| self.rewrite(edge));
        self.statement(parts.body);
        match self.fast_loop {
            Some(hoist) if hoist.must_watch_guesses => {
                self.add_to_condition(parts, &all_right(hoist))
            }
            _ => self.limit_loop(stmt, parts),
        }
        self.text.take(self.program[stmt].tokens)
    }

    /// In a fast version, clamps `expr` if it is a guessed index, and replaces it if it is the limit.
    pub(super) fn apply_hoist(&mut self, expr: ExprId, hoist: &Hoist) {
        let (tokens, ty) = (self.program[expr].tokens, self.program[expr].ty);
        if let Some(index) = hoist.guesses.iter().position(|guess| guess.index == expr) {
            let width = if self.program.types.size_of(ty) > Some(4) { "_long" } else { "" };
            let (before, after) =
                (format!("__clsan_clamped{width}(("), format!("), &{})", guess(index)));
            self.text.surround(tokens, &before, &after);
        } else if hoist.limit == Some(expr) {
            self.replace(expr, LIMIT.into());
        }
    }

    /// Declares `__clsan_ok`, and the guesses.
    fn entry_test(&self, hoist: &Hoist) -> Vec<String> {
        let is_unspent = if hoist.drops_limits { "!__clsan->spent" } else { "true" };
        let mut lines = vec![format!("bool __clsan_ok = {is_unspent};")];
        lines.extend(needed_terms(hoist).map(|term| {
            format!(
                "__clsan_span {} = __clsan_{}, &__clsan_ok);",
                span(term),
                self.term(hoist, term)
            )
        }));
        lines.extend(hoist.rounds.map(span).map(|counter| {
            format!(
                "__clsan_ok &= (long){counter}.high - {counter}.low < __CLSAN_ROUNDS_AFTER_FAULT;"
            )
        }));
        for (index, range) in hoist.ranges.iter().enumerate() {
            let is_kept = hoist.guesses.iter().any(|guess| guess.ranges.contains(&index));
            let keep =
                if is_kept { format!("ulong __clsan_slack_{index} = ") } else { String::new() };
            lines.push(format!("{keep}{};", self.slack(range)));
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
    fn term(&self, hoist: &Hoist, term: TermId) -> String {
        let program = self.program;
        let read = |ty: Type, text: &str| {
            let signed = if program.types.size_of(ty) > Some(4) { "long" } else { "int" };
            format!("exactly(({signed}){text}")
        };
        match hoist.terms[term] {
            Term::Constant(value) => format!("exactly({value}L"),
            Term::Variable(id) => read(program[id].ty, &self.variable_name(id)),
            Term::Limit(limit) => read(program[limit].ty, LIMIT),
            Term::Value(expr) => read(program[expr].ty, &self.outside_spelling(expr)),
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
    fn outside_spelling(&self, expr: ExprId) -> String {
        let program = self.program;
        match program[expr].kind {
            ExprKind::Call { callee: Callee::Builtin(name, _), ref arguments } => {
                format!("{}({})", program.name(name), program.constant(arguments[0]).unwrap_or(0))
            }
            _ => Rewriter::new(&program.tokens).text(program[expr].tokens),
        }
    }

    fn slack(&self, range: &Range) -> String {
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
                let pointee = self.program.types.pointee(self.program[id].ty).unwrap_or(Type::VOID);
                let at = format!("__clsan_at_{}({})", pointee.space.name(), self.variable_name(id));
                let forbidden = (u32::from(mode.reads()) * object_word::WRITE_ONLY)
                    | (u32::from(mode.writes()) * object_word::READ_ONLY);
                format!(
                    "__clsan_slack_from(__clsan_as_it_is({at}, __clsan), {low}, {high}, {size}, {alignment}, {forbidden:#x}u, {}, &__clsan_ok)",
                    self.shadow(id)
                )
            }
        }
    }

    /// What goes before and after the fast version, to take it back if a guess was wrong.
    fn undoing(&self, hoist: &Hoist) -> (String, String) {
        if hoist.guesses.is_empty() {
            return Default::default();
        }
        let (mut save, mut restore) = (String::new(), String::new());
        for (index, &id) in hoist.changed.iter().enumerate() {
            let (ty, name) = (self.program[id].ty, self.variable_name(id));
            let copy = format!("__clsan_saved_{index}");
            save += &format!("\n{} = {name};", self.declare(ty.unqualified(), &copy));
            restore += &format!(" {name} = {copy};");
            if self.program.types.pointee(ty).is_some() {
                save += &format!("\n__clsan_bounds {copy}_bounds = {};", self.shadow(id));
                restore += &format!(" {} = {copy}_bounds;", self.shadow(id));
            }
        }
        let wrong = format!("__CLSAN_UNLIKELY(!{})", all_right(hoist));
        (save, format!("\nif ({wrong}) {{{restore} __clsan_ok = false; }}"))
    }
}

fn all_right(hoist: &Hoist) -> String {
    let each = (0..hoist.guesses.len()).map(|index| format!("__clsan_was_right({})", guess(index)));
    format!("({})", each.collect::<Vec<_>>().join(" & "))
}
