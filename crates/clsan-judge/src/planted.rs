//! Plants a construct in a real kernel, for a compiler that is made to crash on it.

/// No packaged kernel has this text.
pub const CONSTRUCT: &str = "mad_hi(7, 7, 7)";

/// Puts it into the value of an indented assignment that stands under no `#if`: the one that comes
/// after `percent` of them.
pub fn plant(source: &[u8], percent: usize) -> Option<Vec<u8>> {
    let source = String::from_utf8_lossy(source);
    let (mut lines, mut places): (Vec<_>, _) =
        (source.lines().map(String::from).collect(), Vec::new());
    let (mut conditions, mut in_comment) = (0, false);
    for (index, line) in lines.iter().enumerate() {
        let directive = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
        conditions +=
            i32::from(directive.starts_with("if")) - i32::from(directive.starts_with("endif"));
        let is_assignment = line.starts_with([' ', '\t'])
            && line.ends_with(';')
            && line.matches(';').count() == 1
            && line.matches(" = ").count() == 1
            && !["{", "//", "\"", "constant", "if", "for"].iter().any(|it| line.contains(it));
        places.extend((is_assignment && conditions == 0 && !in_comment).then_some(index));
        if line.contains("/*") || line.contains("*/") {
            in_comment = line.rfind("/*") > line.rfind("*/");
        }
    }
    let line = &mut lines[*places.get(places.len() * percent / 100)?];
    let (target, value) = line.strip_suffix(';')?.split_once(" = ")?;
    *line = format!("{target} = ({CONSTRUCT}, {value});");
    Some((lines.join("\n") + "\n").into())
}
