//! Statements that a whole group passes through together, so that it reaches every barrier.
//!
//! ```text
//! if (c) { a(); barrier(f); }      if (!w && !(c)) w = 7;
//!                                  if (!w) a();
//!                                  vote(!w, f);
//!                                  if (w == 7) w = 0;
//! ```
//!
//! `w` is zero in an active work-item, and otherwise numbers the point where it resumes.

use clsan_analysis::lockstep::{Resume, labels_of_items};
use clsan_lang::{
    CaseLabel, ExprId, ExprKind, FunctionId, Kind, Loop, StmtId, StmtKind, Storage, TokenRange,
    VariableId,
};

use super::expressions::is_inert;
use super::state::{Divergence, WAITS};
use crate::runtime::VOTE;
use crate::writer::{RESULT_BOUNDS, Writer};

const RESULT: &str = "__clsan_result";

fn number(resume: Resume) -> u32 {
    let (stmt, kind) = match resume {
        Resume::Return => return 1,
        Resume::At(stmt) => (stmt, 2),
        Resume::After(stmt) => (stmt, 3),
        Resume::NextRound(stmt) => (stmt, 4),
    };
    3 * stmt.into_raw().into_u32() + kind
}

fn label_after(leaf: StmtId) -> String {
    format!("__clsan_past_{}", leaf.into_raw())
}

/// Makes the active work-items idle until `resume`.
fn waiting_for(resume: Resume) -> String {
    format!("{WAITS} = {WAITS} ? {WAITS} : {};", number(resume))
}

fn resuming(resume: Resume) -> String {
    format!("{WAITS} = {WAITS} == {} ? 0 : {WAITS};", number(resume))
}

impl Divergence<'_> {
    /// The body of a function that holds a group call.
    pub fn shared_body(&self, out: &mut Writer, id: FunctionId, body: StmtId) {
        let result = out.program[id].result;
        out.helpers.include(VOTE);
        if out.frame.is_entry {
            out.at_top("__local volatile uint __clsan_ballots[__CLSAN_BALLOTS]");
            out.at_top("__clsan_open_ballots(__clsan_ballots, __clsan)");
        }
        out.at_top(&format!("__clsan_resumption {WAITS} = __clsan->is_idle"));
        let has_result = out.program.types.kind(result) != Kind::Void;
        if has_result {
            out.at_top(&out.zeroed(result, RESULT));
        }
        self.together(out, body);
        if has_result {
            out.text
                .insert_before(out.program[body].tokens.end - 1, &format!("return {RESULT};\n"));
        }
    }

    /// The text of a statement that idle work-items pass through too.
    fn together_text(&self, out: &mut Writer, stmt: StmtId) -> String {
        self.together(out, stmt);
        out.text.take(out.program[stmt].tokens)
    }

    fn together(&self, out: &mut Writer, stmt: StmtId) {
        let (program, tokens) = (out.program, out.program[stmt].tokens);
        let is_shared = self.is_shared(stmt);
        if tokens.start == tokens.end {
            return;
        }
        match program[stmt].kind {
            StmtKind::Declaration(ref variables) => {
                return self.declaration_together(out, stmt, variables);
            }
            StmtKind::Compound(ref items) if is_shared => {
                for &item in items {
                    self.together(out, item);
                    self.repeat_from_labels(out, item);
                }
                return;
            }
            _ => {}
        }
        let pragmas = out.text.take_pragmas_before(tokens.start);
        let text = match program[stmt].kind {
            StmtKind::Label(_, inner) | StmtKind::Case(_, inner) => {
                let (label, resume) = (stmt.into_raw(), resuming(Resume::At(stmt)));
                format!("{{ __clsan_label_{label}: {resume} {} }}", self.together_text(out, inner))
            }
            // A loop in two versions puts them before each.
            _ if self.bounds.has_two_versions(stmt) => return self.leaf(out, stmt, ""),
            _ if !is_shared => return self.leaf(out, stmt, &pragmas),
            StmtKind::If { condition, then, otherwise } => {
                self.branch(out, stmt, condition, then, otherwise)
            }
            StmtKind::Loop(ref parts) => self.shared_loop(out, stmt, parts),
            StmtKind::Switch { value, body } => self.shared_switch(out, stmt, value, body),
            StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => {
                let steps = self.steps_before(out, expr);
                self.leaf(out, stmt, "");
                format!("{{ {steps}{} }}", out.text.take(tokens))
            }
            _ => return,
        };
        // A hint about unrolling was for a loop that is no longer there.
        let kept = pragmas.lines().filter(|line| line.starts_with("#pragma OPENCL"));
        out.text
            .replace(tokens, kept.flat_map(|line| ["\n", line, "\n"]).chain([&*text]).collect());
    }

    /// After the last item that jumps back to a label, the group does so if any of its work-items would.
    fn repeat_from_labels(&self, out: &mut Writer, item: StmtId) {
        let repeats = self.lockstep.into_iter().flat_map(|plan| &plan.repeats);
        for (&label, _) in repeats.rev().filter(|&(_, &last)| last == item) {
            let (again, end) = (number(Resume::At(label)), Resume::After(label));
            let text = format!(
                "\n{}\nif (__clsan_any_active({WAITS} == {again}, __clsan)) goto __clsan_label_{};\n{}",
                waiting_for(end),
                label.into_raw(),
                resuming(end),
            );
            out.text.surround(out.program[item].tokens, "", &text);
        }
    }

    fn leaf(&self, out: &mut Writer, stmt: StmtId, pragmas: &str) {
        self.leaf_end.set(Some((stmt, false)));
        out.statement(stmt);
        let end = match self.leaf_end.take() {
            Some((leaf, true)) => format!(" {}: ;", label_after(leaf)),
            _ => String::new(),
        };
        let before = format!("{{ if (!{WAITS}) {{{pragmas}\n");
        out.text.surround(out.program[stmt].tokens, &before, &format!(" }}{end} }}"));
    }

    /// Makes a work-item idle in place of a jump that leaves its leaf. Returns whether it is one.
    pub fn leaves_leaf(&self, out: &mut Writer, stmt: StmtId) -> bool {
        let Some(&resume) = self.lockstep.and_then(|plan| plan.jumps.get(&stmt)) else {
            return false;
        };
        let Some((leaf, _)) = self.leaf_end.get() else { return false };
        self.leaf_end.set(Some((leaf, true)));
        let jump = format!("{WAITS} = {}; goto {};", number(resume), label_after(leaf));
        let result = match out.program[stmt].kind {
            StmtKind::Return(Some(value)) if out.frame.returns_pointer => {
                let value = out.pointer(value).into_value_setting(&format!("*{RESULT_BOUNDS}"));
                format!("{RESULT} = {value}; ")
            }
            StmtKind::Return(Some(value)) if out.program.kind_of(value) == Kind::Void => {
                format!("{}; ", out.value(value))
            }
            StmtKind::Return(Some(value)) => format!("{RESULT} = ({}); ", out.value(value)),
            _ => String::new(),
        };
        let tokens = out.program[stmt].tokens;
        let limit = self.bounds.repeat_test(out, stmt).unwrap_or("1".into());
        out.text.replace(tokens, format!("{{ if ({limit}) {{ {result}{jump} }} }}"));
        true
    }

    /// A declaration must stay in its block, so each value that it holds is guarded by itself.
    fn declaration_together(&self, out: &mut Writer, stmt: StmtId, variables: &[VariableId]) {
        let (program, mut values) = (out.program, Vec::new());
        let own = variables.iter().rev().filter(|&&id| program[id].storage == Storage::Automatic);
        let mut pending: Vec<_> = own.filter_map(|&id| program[id].initializer).collect();
        while let Some(value) = pending.pop() {
            match &program[value].kind {
                ExprKind::InitializerList(items) => pending.extend(items.iter().rev()),
                _ if is_inert(out, value) => {}
                _ => values.push((value, self.steps_of(out, value))),
            }
        }
        out.statement(stmt);
        for (value, steps) in values {
            let ty = program[value].ty;
            let steps: String = steps.iter().map(|step| format!("{step}, ")).collect();
            let (before, after) = match out.is_storable(ty).then(|| out.zeroed_temporary(ty)) {
                // Events cannot be the operands of `?:`, and some records cannot be assigned.
                Some(own) if !program.types.has_const_member(ty) => {
                    (format!("(void)0 : (void)({own} = ("), format!(")), {own}"))
                }
                idle => (format!("{} : (", idle.as_deref().unwrap_or("0")), ")".to_owned()),
            };
            let before = format!("({steps}{WAITS} ? {before}");
            out.text.surround(program[value].tokens, &before, &format!("{after})"));
        }
    }

    /// Makes the work-items for which `condition` fails idle until `resume`.
    fn unless(&self, out: &mut Writer, condition: ExprId, more: &str, resume: Resume) -> String {
        let steps = self.steps_before(out, condition);
        let (condition, resume) = (out.value(condition), number(resume));
        format!("{steps}if (!{WAITS}) {WAITS} = ({condition}){more} ? 0 : {resume};")
    }

    fn branch(
        &self,
        out: &mut Writer,
        stmt: StmtId,
        condition: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
    ) -> String {
        let (middle, end) = (Resume::At(stmt), Resume::After(stmt));
        let test = self.unless(out, condition, "", if otherwise.is_some() { middle } else { end });
        let mut text = format!("{test}\n{}", self.together_text(out, then));
        if let Some(otherwise) = otherwise {
            text += &format!("\n{} {}\n", waiting_for(end), resuming(middle));
            text += &self.together_text(out, otherwise);
        }
        format!("{{ {text}\n{} }}", resuming(end))
    }

    /// The group goes round for as long as any of its work-items would.
    fn shared_loop(&self, out: &mut Writer, stmt: StmtId, parts: &Loop) -> String {
        let (program, end) = (out.program, Resume::After(stmt));
        let start = parts.start.map(|start| self.together_text(out, start)).unwrap_or_default();
        let test = match (parts.condition, self.bounds.repeat_test(out, stmt)) {
            (Some(test), Some(limit)) => self.unless(out, test, &format!(" && {limit}"), end),
            (Some(test), None) => self.unless(out, test, "", end),
            (None, Some(limit)) => {
                format!("if (!{WAITS}) {WAITS} = {limit} ? 0 : {};", number(end))
            }
            (None, None) => String::new(),
        };
        let test = format!("{test}\nif (!__clsan_any_active(!{WAITS}, __clsan)) break;");
        let body = self.together_text(out, parts.body);
        let mut round = format!("{body}\n{}", resuming(Resume::NextRound(stmt)));
        if let Some(step) = parts.step {
            let steps = self.steps_before(out, step);
            round += &format!("\n{steps}if (!{WAITS}) {};", out.value(step));
        }
        let [first, second] = if program.is_do_loop(parts) { [round, test] } else { [test, round] };
        format!("{{ {start}\nfor (;;) {{\n{first}\n{second}\n}}\n{} }}", resuming(end))
    }

    fn shared_switch(&self, out: &mut Writer, stmt: StmtId, value: ExprId, body: StmtId) -> String {
        let (program, steps) = (out.program, self.steps_before(out, value));
        let (mut cases, mut default) = (String::new(), Resume::After(stmt));
        for case in labels_of_items(program, &body) {
            match program[case].kind {
                StmtKind::Case(CaseLabel::Default, _) => default = Resume::At(case),
                StmtKind::Case(_, inner) => {
                    let (start, end) = (program[case].tokens.start, program[inner].tokens.start);
                    let label = out.text.text(TokenRange { start, end });
                    cases += &format!("{label} {WAITS} = {}; break;\n", number(Resume::At(case)));
                }
                _ => {}
            }
        }
        let (value, default) = (out.value(value), number(default));
        let choice =
            format!("if (!{WAITS}) switch ({value}) {{\n{cases}default: {WAITS} = {default};\n}}");
        let body = self.together_text(out, body);
        format!("{{ {steps}{choice}\n{body}\n{} }}", resuming(Resume::After(stmt)))
    }
}
