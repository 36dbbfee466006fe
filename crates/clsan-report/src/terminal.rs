//! Reports for people. The text is styled: print it through a stream that can strip the styles.

use std::collections::BTreeMap;
use std::time::Duration;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::printable::{printable, printable_lines, printable_snippet};
use crate::stats::KernelStats;
use crate::{Finding, Location, Report, Severity};

const RENDERER: Renderer = Renderer::styled();
/// Lines of doubts for one kernel. The JSON report has them all.
const DOUBTS_SHOWN: usize = 12;

pub fn finding(finding: &Finding) -> String {
    let facts = circumstances(finding).into_iter().chain(finding.notes.iter().cloned());
    let facts = facts.map(|fact| Level::NOTE.no_name().message(printable_lines(&fact)));
    let help = finding.help.iter().map(|help| Level::HELP.message(printable_lines(help)));

    let mut main = titled(finding.severity, finding.kind.name(), &finding.message);
    if let Some(location) = &finding.location {
        main = with_location(main, location, finding.label.as_deref());
    }
    let mut groups = vec![main.elements(facts.chain(help))];
    groups.extend(finding.related.iter().map(|related| {
        let title = Level::NOTE.secondary_title(printable(&related.message));
        with_location(Group::with_title(title), &related.location, None)
    }));
    RENDERER.render(&groups)
}

/// Something said about source text that was read but not run.
pub fn diagnostic(severity: Severity, id: &str, message: &str, location: &Location) -> String {
    RENDERER.render(&[with_location(titled(severity, id, message), location, None)])
}

/// One kernel's part of `--stats`.
pub fn stats(stats: &KernelStats) -> String {
    let place = |at: &Location| format!("{}:{}:{}", printable(&at.file), at.line, at.column);
    let (effort, time) = (stats.effort, |spent: Duration| spent.as_secs_f64() * 1e3);
    let mut lines = vec![
        format!("kernel `{}` at {}", printable(&stats.kernel), place(&stats.location)),
        format!(
            "launches: {} proved safe, {} checked at run time",
            effort.proved_launches, effort.instrumented_launches
        ),
        format!(
            "time:     {} in {:.1} ms, {} in {:.1} ms",
            counted(effort.proofs, "proof", "proofs"),
            time(effort.proving),
            counted(effort.twins, "twin", "twins"),
            time(effort.compiling)
        ),
        format!("sites:    {} of {} proved in every launch", stats.proved_sites(), stats.sites),
    ];
    // All the sites of a macro have the place where it is used.
    let mut places = BTreeMap::<_, u64>::new();
    for doubt in &stats.doubts {
        let at = &doubt.location;
        let key = (doubt.site.is_some(), &at.file, at.line, at.column, place(at), &doubt.reason);
        *places.entry(key).or_default() += 1;
    }
    let hidden = places.len().saturating_sub(DOUBTS_SHOWN) as u64;
    for ((is_of_site, .., place, reason), count) in places.into_iter().take(DOUBTS_SHOWN) {
        let extent = match count {
            _ if !is_of_site => " (all sites)".into(),
            1 => String::new(),
            _ => format!(" ({count} sites)"),
        };
        lines.push(format!("  {place}: {}{extent}", printable(reason)));
    }
    if hidden > 0 {
        lines.push(format!("  and {}; see --json", counted(hidden, "more place", "more places")));
    }
    lines.join("\n  ")
}

/// The last line of a run.
pub fn summary(report: &Report) -> String {
    let mut verdict = match report.count(Severity::Error) {
        0 => "no errors".to_owned(),
        errors => counted(errors as u64, "error", "errors"),
    };
    for (severity, one, many) in
        [(Severity::Warning, "warning", "warnings"), (Severity::Note, "note", "notes")]
    {
        if let count @ 1.. = report.count(severity) {
            verdict += &format!(", {}", counted(count as u64, one, many));
        }
    }
    let launches = report.launches;
    let skipped = match launches.skipped {
        0 => String::new(),
        skipped => format!(" ({skipped} left out by filters)"),
    };
    format!(
        "clsan: {verdict}. {}: {} proved safe, {} checked at run time, {} unchecked{skipped}.",
        counted(launches.total, "launch", "launches"),
        launches.proved,
        launches.instrumented,
        launches.unchecked(),
    )
}

/// A number with its noun, such as "1 launch".
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn titled<'a>(severity: Severity, id: &'a str, message: &str) -> Group<'a> {
    let level = match severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    Group::with_title(level.primary_title(printable_lines(message)).id(id))
}

fn with_location<'a>(group: Group<'a>, location: &Location, label: Option<&str>) -> Group<'a> {
    let (path, line) = (printable(&location.file), location.line as usize);
    let label = label.map(printable);
    let Some(snippet) = location.snippet.as_ref().map(printable_snippet) else {
        let origin = Origin::path(path).line(line).char_column(location.column as usize);
        let label = label.map(|label| Level::NOTE.no_name().message(label));
        return group.element(origin).elements(label);
    };
    let annotation = AnnotationKind::Primary.span(snippet.highlight).label(label);
    group.element(Snippet::source(snippet.text).path(path).line_start(line).annotation(annotation))
}

/// Such as "kernel `squares`, launch 1, work-item (8, 0, 0); 24 work-items in all".
fn circumstances(finding: &Finding) -> Option<String> {
    let kernel = finding.kernel.iter().map(|kernel| format!("kernel `{}`", printable(kernel)));
    let launch = finding.launch.map(|launch| format!("launch {launch}"));
    let work_item = finding
        .work_item
        .map(|item| item.global)
        .map(|[x, y, z]| format!("work-item ({x}, {y}, {z})"));
    let first = kernel.chain(launch).chain(work_item).collect::<Vec<_>>().join(", ");
    if first.is_empty() {
        return None;
    }
    Some(match (finding.count, finding.work_item) {
        (..=1, _) => first,
        (count, Some(_)) => format!("{first}; {count} work-items in all"),
        (count, None) => format!("{first}; {count} launches in all"),
    })
}
