//! Guesses what a misspelt name was meant to be.

/// Of the Jaro similarity, as in clap's suggestions for options.
const LEAST_LIKENESS: f64 = 0.7;

pub fn closest<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = names.into_iter().map(|name| (strsim::jaro(&word, name), name));
    let (likeness, name) = scored.max_by(|one, other| one.0.total_cmp(&other.0))?;
    (likeness > LEAST_LIKENESS).then_some(name)
}

/// Rewords serde's "unknown field `a`, expected one of `b`, `c`", and the like for a variant. Those
/// words are all that a format's parser passes on. `None` for any other message.
pub fn for_unknown_name(message: &str) -> Option<String> {
    let (what, rest) = [("key", "unknown field `"), ("value", "unknown variant `")]
        .into_iter()
        .find_map(|(what, start)| Some((what, message.strip_prefix(start)?)))?;
    let (word, expected) = rest.rsplit_once("`, expected ")?;
    Some(match closest(word, expected.split('`').skip(1).step_by(2)) {
        Some(name) => format!("unknown {what} `{word}`; did you mean `{name}`?"),
        None => format!("unknown {what} `{word}`; expected {expected}."),
    })
}
