//! A few lines of source around one place.

use askama::Template;

use super::Prose;
use crate::printable::{printable_parts, shorten};
use crate::{Finding, Location, Related, printable, wording};

/// Characters kept in front of the highlight, so that it stays in view.
const LEAD_LIMIT: usize = 100;

#[derive(Template)]
#[template(path = "source.html")]
pub struct Listing {
    role: &'static str,
    place: String,
    caption: Option<Prose>,
    before: Vec<(u64, String)>,
    /// The line's number, and what stands before, in and after the highlight.
    marked: Option<(u32, [String; 3])>,
    label: Option<Prose>,
    after: Vec<(u64, String)>,
}

impl Listing {
    pub fn own(at: &Location, finding: &Finding) -> Self {
        Self { label: finding.label.as_deref().map(Prose::new), ..Self::new("own", at) }
    }

    pub fn rival(related: &Related) -> Self {
        Self { label: Some(Prose::new(&related.message)), ..Self::new("rival", &related.location) }
    }

    /// Only the line itself, as this is not where the fault is.
    pub fn related(related: &Related) -> Self {
        Self {
            caption: Some(Prose::new(&related.message)),
            before: Vec::new(),
            after: Vec::new(),
            ..Self::new("related", &related.location)
        }
    }

    fn new(role: &'static str, at: &Location) -> Self {
        let (line, snippet) = (u64::from(at.line), at.snippet.as_ref());
        let upwards = snippet.iter().flat_map(|snippet| snippet.before.iter().rev());
        let mut before = numbered((1..line).rev(), upwards);
        before.reverse();
        let marked = snippet.map(printable_parts).map(|[lead, highlight, rest]| {
            (at.line, [shorten(&lead, 0, LEAD_LIMIT), highlight, rest])
        });
        let after = numbered(line + 1.., snippet.iter().flat_map(|snippet| &snippet.after));
        Self { role, place: wording::place(at), caption: None, before, marked, label: None, after }
    }
}

fn numbered<'a>(
    numbers: impl Iterator<Item = u64>,
    lines: impl Iterator<Item = &'a String>,
) -> Vec<(u64, String)> {
    numbers.zip(lines.map(|line| printable(line))).collect()
}
