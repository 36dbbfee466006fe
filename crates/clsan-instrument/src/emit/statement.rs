//! Statements: declarations, returns, and the limits on loops.

use clsan_analysis::hoist::Hoist;
use clsan_analysis::{Object as Source, Runaway, is_unseen_access};
use clsan_lang::builtins::Mode;
use clsan_lang::{ExprId, Loop, Space, StmtId, StmtKind, Storage, TokenRange, VariableId};

use super::Emitter;
use super::function::{EXIT_LABEL, RESULT_BOUNDS};
use crate::CheckKind;

/// Where a pointer points until it is set. The optimiser would drop the checks of an unset one, and
/// newer versions of LLVM drop a whole path that indexes a constant NULL.
pub(super) const UNSET_ADDRESS: u32 = 1024;

impl Emitter<'_> {
    pub(super) fn statement(&mut self, stmt: StmtId) {
        let (program, tokens) = (self.program, self.program[stmt].tokens);
        match program[stmt].kind {
            _ if self.leaves_leaf(stmt) => {}
            StmtKind::Declaration(ref variables) => {
                let steps = self.open_declaration(variables);
                variables.iter().for_each(|&id| self.variable(id, tokens));
                self.close_declaration(stmt, &steps);
            }
            StmtKind::Return(value) if self.frame.is_entry => {
                let value =
                    value.map(|value| format!("{}; ", self.value(value))).unwrap_or_default();
                self.frame.has_early_exit = true;
                self.text.replace(tokens, format!("{{ {value}goto {EXIT_LABEL}; }}"));
            }
            StmtKind::Return(Some(value)) if self.frame.returns_pointer => {
                let text = self.pointer(value).into_value_setting(&format!("*{RESULT_BOUNDS}"));
                self.replace(value, text);
            }
            StmtKind::Loop(ref parts) if let Some(hoist) = self.hoists.get(&stmt) => {
                self.versioned_loop(stmt, parts, hoist)
            }
            StmtKind::Loop(ref parts) => {
                self.rewrite_children(stmt.into());
                self.limit_loop(stmt, parts);
            }
            StmtKind::Goto(_) => {
                if let Some(test) = self.repeat_test(stmt, tokens) {
                    self.text.surround(tokens, &format!("{{ if ({test}) "), " }");
                }
            }
            StmtKind::Asm { .. } => {
                if is_unseen_access(program, stmt) {
                    self.leave_unchecked(
                        tokens,
                        "clsan does not know what this assembly does with memory",
                    );
                }
                self.rewrite_children(stmt.into());
            }
            _ => self.rewrite_children(stmt.into()),
        }
    }

    /// All of a statement expression but its last statement.
    pub(super) fn statements_before_value(&mut self, body: StmtId) {
        if let StmtKind::Compound(items) = &self.program[body].kind {
            items[..items.len() - 1].iter().for_each(|&item| self.statement(item));
        }
    }

    fn variable(&mut self, id: VariableId, declaration: TokenRange) {
        let (program, variable) = (self.program, &self.program[id]);
        // Another work-item may hand over a pointer to shared memory, so that is listed at once.
        if variable.ty.space != Space::Private
            && self.objects.listed.contains_key(&Source::Variable(id))
        {
            let bounds = self.variable_bounds(id);
            let step = self.listing(Source::Variable(id), &bounds).unwrap_or_default();
            self.text.surround(TokenRange::single(declaration.end - 1), "", &format!(" {step};"));
        }
        if variable.storage != Storage::Automatic {
            return;
        }
        let is_shadowed =
            program.types.pointee(variable.ty).is_some() && self.reach.is_register(program, id);
        if is_shadowed && self.fast_loop.is_none() {
            self.frame.declarations +=
                &format!("\n    __clsan_bounds {} = {{{UNSET_ADDRESS}}};", self.shadow(id));
        }
        self.settle_variable(id);
        let Some(mut value) = variable.initializer else {
            let unset = match is_shadowed {
                _ if self.options.is_hardened => None,
                true => self
                    .is_storable(variable.ty)
                    .then(|| format!("({}){UNSET_ADDRESS}", self.spell(variable.ty.unqualified()))),
                // A loop's test may read it where the program does not, and must not make that undefined.
                false => self
                    .hoists
                    .values()
                    .flat_map(Hoist::inputs)
                    .any(|input| input == id)
                    .then(|| "0".into()),
            };
            if let (Some(value), "," | ";") = (unset, program.tokens.spelling(variable.token + 1)) {
                self.text.surround(TokenRange::single(variable.token), "", &format!(" = {value}"));
            }
            return;
        };
        if !is_shadowed {
            return self.rewrite_initializer(value);
        }
        while let clsan_lang::ExprKind::InitializerList(items) = &program[value].kind {
            let Some(&only) = items.first() else { return };
            value = only;
        }
        let text = self.pointer(value).into_value_setting(&self.shadow(id));
        self.replace(value, text);
    }

    fn rewrite_initializer(&mut self, value: ExprId) {
        match self.program[value].kind {
            clsan_lang::ExprKind::InitializerList(_) => self.rewrite(value),
            _ => self.rewrite_stored(value),
        }
    }

    /// The test that ends a loop or a backward `goto` if it seems to be running away.
    pub(super) fn repeat_test(&mut self, stmt: StmtId, blamed: TokenRange) -> Option<String> {
        let function = match self.runaways.get(&stmt)? {
            Runaway::Alone => "__clsan_may_repeat",
            Runaway::Together => "__clsan_group_may_repeat",
        };
        Some(format!(
            "{function}({}, __clsan)",
            self.add_check(stmt.into(), CheckKind::LoopCutShort, blamed, Mode::Read)
        ))
    }

    pub(super) fn limit_loop(&mut self, stmt: StmtId, parts: &Loop) {
        let condition = parts.condition.map(|condition| self.program[condition].tokens);
        let keyword = TokenRange::single(self.program[stmt].tokens.start);
        if !self.fast_loop.is_some_and(|hoist| hoist.drops_limits)
            && let Some(test) = self.repeat_test(stmt, condition.unwrap_or(keyword))
        {
            self.add_to_condition(parts, &test);
        }
    }

    pub(super) fn add_to_condition(&mut self, parts: &Loop, test: &str) {
        match parts.condition {
            Some(condition) => {
                self.text.surround(self.program[condition].tokens, "(", &format!(") && {test}"))
            }
            None => self.text.insert_before(parts.after_condition, test),
        }
    }
}
