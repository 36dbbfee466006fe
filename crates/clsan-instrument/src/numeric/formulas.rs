//! Tests the result of a formula. If that is not finite, the formula is worked out again step by step,
//! to find the one that made it so.

use clsan_analysis::numeric::{Formula, Step, can_make_non_finite, promises_finite};
use clsan_lang::builtins::{Function, Operation};
use clsan_lang::{ExprId, ExprKind, Program, Scalar, UnaryOp};

use super::births::Births;
use super::texts::{Shape, any, bits, hidden_bits, is_non_finite, lanes_at, name_of};
use crate::interface::births::Birth;
use crate::writer::{NAME, Writer};

/// The value of a leaf, and its marks.
pub type Leaf = [String; 2];

fn shape_of(program: &Program, expr: ExprId) -> Shape {
    program.shape_of(expr).unwrap_or((Scalar::Int, 1))
}

/// In the generated functions, `vN` is the value of a leaf or a step, and `mN` its marks.
fn number_of(formula: &Formula, expr: ExprId) -> usize {
    let mut all = formula.leaves.iter().copied().chain(formula.steps.iter().map(|step| step.expr));
    all.position(|it| it == expr).unwrap_or(0)
}

/// `None` for a call.
fn operator_text(program: &Program, formula: &Formula, step: &Step) -> Option<String> {
    let value = |index: usize| format!("v{}", number_of(formula, step.operands[index]));
    Some(match program[step.expr].kind {
        ExprKind::Binary(op, ..) | ExprKind::Assign { op: Some(op), .. } => {
            format!("{} {} {}", value(0), op.spelling(), value(1))
        }
        ExprKind::Unary(UnaryOp::Negate, _) => format!("-{}", value(0)),
        ExprKind::Call { .. } => return None,
        _ => value(0),
    })
}

fn declared(program: &Program, formula: &Formula, expr: ExprId) -> String {
    format!("{} v{}", name_of(shape_of(program, expr)), number_of(formula, expr))
}

fn computing(program: &Program, formula: &Formula, step: &Step) -> Option<String> {
    let value = operator_text(program, formula, step)?;
    Some(format!("    {} = {value};\n", declared(program, formula, step.expr)))
}

/// Under the promise of finite values, the optimizer may put anything in place of a result that it can tell
/// is not finite, and drop all code that depends on it. This assigns `result` what it is at run time.
pub fn restoring(
    out: &mut Writer,
    formula: &Formula,
    result: &str,
    leaves: &[Leaf],
) -> Option<String> {
    let (program, root) = (out.program, formula.steps.last()?);
    promises_finite(program, program[root.expr].tokens).then_some(())?;
    let steps: Option<String> =
        formula.steps.iter().map(|step| computing(program, formula, step)).collect();
    let (steps, mut parameters, mut hiding) = (steps?, String::new(), String::new());
    for (number, &leaf) in formula.leaves.iter().enumerate() {
        let (shape, name) = (shape_of(program, leaf), format!("v{number}"));
        parameters += &format!("{}, ", declared(program, formula, leaf));
        hiding += &format!("    {name} = as_{}({});\n", name_of(shape), hidden_bits(shape, &name));
    }
    let (shape, last) =
        (shape_of(program, root.expr), format!("v{}", number_of(formula, root.expr)));
    let (ty, is_bad) = (name_of(shape), is_non_finite(shape, &hidden_bits(shape, &last)));
    let text = format!(
        "__CLSAN_HOT {ty} {NAME}({ty} result, {parameters}__clsan_state *state) {{
{hiding}{steps}    return {is_bad} ? {last} : result;
}}
"
    );
    let given = String::from_iter(leaves.iter().map(|[value, _]| format!("{value}, ")));
    Some(format!("{result} = {}({result}, {given}__clsan)", out.helpers.define("restore", text)))
}

/// The arguments of `__clsan_trace` that describe a step.
fn describing(program: &Program, formula: &Formula, step: &Step) -> String {
    let (own, call) = (shape_of(program, step.expr), program.builtin_call(step.expr));
    let operand = |&expr: &ExprId| {
        let (number, shape) = (number_of(formula, expr), shape_of(program, expr));
        let is_float = shape.0.is_float() || (!own.0.is_float() && shape.0.size() == own.0.size());
        format!("{}, m{number}", lanes_at(&format!("v{number}"), shape, is_float))
    };
    let operands = step.operands.iter().map(operand).chain(std::iter::repeat("0, 0, 0".into()));
    let mixes = matches!(call, Some((Operation::Pure(Function::Normalize | Function::Cross), _)))
        || step.operands.iter().any(|&it| shape_of(program, it).1 > own.1);
    let result = lanes_at(&format!("v{}", number_of(formula, step.expr)), own, true);
    format!("{result}, {}, {mixes}", Vec::from_iter(operands.take(3)).join(", "))
}

impl Births {
    /// The marks of `result`. Those that it has from unset and undefined leaves are `lasting`.
    pub fn testing_result(
        &self,
        out: &mut Writer,
        formula: &Formula,
        result: &str,
        leaves: &[Leaf],
        lasting: String,
    ) -> String {
        let (program, Some((root, inner))) = (out.program, formula.steps.split_last()) else {
            return lasting;
        };
        let can_make = |step: &&Step| formula.can_make && can_make_non_finite(program, step.expr);
        let birth = |step: &Step| {
            let scalars = Vec::from_iter(step.operands.iter().map(|&it| shape_of(program, it).0));
            Birth::at(program, step.expr, None, &scalars, shape_of(program, step.expr))
        };
        let births = formula.steps.iter().filter(can_make).map(birth).collect();
        let Some(first) = self.enter(out, root.expr, births) else { return lasting };

        let declared = |expr| declared(program, formula, expr);
        let computing = |step| computing(program, formula, step);
        let (mut tracing, mut numbers) =
            (String::from_iter(inner.iter().filter_map(computing)), 0..);
        for step in &formula.steps {
            let number = can_make(&step).then(|| numbers.next()).flatten();
            let birth = number.map_or("__CLSAN_NO_BIRTH".into(), |it| format!("birth + {it}"));
            let (own, arguments) =
                (number_of(formula, step.expr), describing(program, formula, step));
            tracing += &format!(
                "    ulong m{own} = __clsan_trace({arguments}, {birth}, state);
"
            );
        }
        let (shape, last) = (shape_of(program, root.expr), number_of(formula, root.expr));
        let parameters: String = formula
            .leaves
            .iter()
            .map(|&it| format!("{}, ulong m{}, ", declared(it), number_of(formula, it)))
            .collect();
        let passed: String =
            (0..leaves.len()).map(|number| format!("v{number}, m{number}, ")).collect();
        let (mut slowly, mut tested) = (
            format!("{NAME}_slowly(v{last}, {passed}lasting, birth, state)"),
            bits(shape, &format!("v{last}")),
        );
        if promises_finite(program, program[root.expr].tokens) {
            (slowly, tested) = (
                format!("__clsan_break_promise({slowly}, state)"),
                hidden_bits(shape, &format!("v{last}")),
            );
        }
        let parameters = format!(
            "{}, {parameters}ulong lasting, uint birth, __clsan_state *state",
            declared(root.expr)
        );
        let text = format!(
            "__CLSAN_SHADOW ulong {NAME}_slowly({parameters}) {{
{tracing}    return m{last} ? m{last} : lasting;
}}
__CLSAN_HOT ulong {NAME}({parameters}) {{
    return __CLSAN_UNLIKELY(!state->is_untraced && {}) ? {slowly} : lasting;
}}
",
            any(shape.1, &is_non_finite(shape, &tested))
        );
        let given: String =
            leaves.iter().map(|[value, marks]| format!("{value}, {marks}, ")).collect();
        format!(
            "{}({result}, {given}{lasting}, {first}, __clsan)",
            out.helpers.define("formula", text)
        )
    }
}

/// What is left of `marks` in a scalar that was combined from several, which may have dropped an infinity.
pub fn unless_finite(shape: Shape, value: &str, marks: &str) -> String {
    format!(
        "({} ? {marks} : __clsan_lasting({marks}))",
        any(shape.1, &is_non_finite(shape, &bits(shape, value)))
    )
}
