//! Fills the holes of the grammar, and keeps track of what is in scope.

use std::collections::BTreeMap;

use clsan_judge::Random;

use super::Style;
use super::grammar::{Use, rules};
use crate::Integer;

const MAX_EXPRESSION_DEPTH: usize = 2;
const MAX_STATEMENT_DEPTH: usize = 2;

/// The functions of a kernel, each of which may call those before it.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Function {
    #[default]
    Leaf,
    Update,
    Kernel,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub function: Function,
    /// What guards and indices are about. The last are preferred.
    pub subjects: Vec<String>,
    pub places: Vec<String>,
    pub exits: Vec<String>,
    pointers: Vec<String>,
    actions: Vec<String>,
    expression_depth: usize,
    statement_depth: usize,
}

pub struct Writer {
    pub random: Random,
    pub scope: Scope,
    style: Style,
    /// Decides which rules this kernel has.
    taste: u64,
    names: usize,
}

type Bindings = BTreeMap<char, String>;

impl Writer {
    pub fn new(seed: u64, style: Style) -> Self {
        let mut random = Random(seed);
        let taste = random.below(usize::MAX) as u64;
        Self { random, scope: Scope::default(), style, taste, names: 0 }
    }

    pub fn write(&mut self, text: &str) -> String {
        self.within(|writer| writer.fill(text, &mut Bindings::new()))
    }

    /// Writes a declaration, and brings what it declares into scope.
    pub fn declare(&mut self, kind: &str) -> String {
        let (text, brought) = self.choose(kind).split_once(" => ").unwrap();
        let mut bindings = Bindings::new();
        let text = self.within(|writer| writer.fill(text, &mut bindings));
        for item in brought.split(" | ") {
            let bind = |item: String, (hole, text): (&char, &String)| {
                item.replace(&format!("${hole}"), text)
            };
            let item = bindings.iter().fold(item.to_owned(), bind);
            match item.split_at(1) {
                ("@", pointer) => self.scope.pointers.push(pointer.to_owned()),
                ("!", action) => self.scope.actions.push(action.to_owned()),
                _ => {
                    self.scope.subjects.extend((!item.contains('$')).then(|| item.clone()));
                    self.scope.places.push(item);
                }
            }
        }
        text
    }

    pub fn within<T>(&mut self, job: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = job(self);
        self.scope = outer;
        result
    }

    fn choose(&mut self, name: &str) -> &'static str {
        let is_wild = self.style == Style::Wild;
        let is_allowed = |&&(_, usage, text): &&(usize, Use, &str)| {
            let hash = text
                .bytes()
                .fold(self.taste, |hash, byte| hash.wrapping_mul(131) ^ u64::from(byte));
            match usage {
                _ if self.style == Style::Menu => suits_a_menu(name, text),
                Use::Always => true,
                Use::Often => Random(hash).one_in(2),
                Use::Wild => is_wild && Random(hash).one_in(2),
                Use::Rare => is_wild && Random(hash).one_in(6),
            }
        };
        let allowed = rules(name).iter().filter(is_allowed);
        let tickets: Vec<_> =
            allowed.flat_map(|rule| std::iter::repeat_n(rule.2, rule.0)).collect();
        tickets[self.random.below(tickets.len())]
    }

    /// `()` ends a hole's name where a letter or a digit follows.
    fn fill(&mut self, mut text: &str, bindings: &mut Bindings) -> String {
        let mut filled = String::new();
        while let Some((before, after)) = text.split_once('$') {
            let end = after.find(|c: char| !c.is_ascii_alphabetic() && c != '_');
            let (name, rest) = after.split_at(end.unwrap_or(after.len()));
            filled += before;
            filled += &match name.chars().next().filter(char::is_ascii_uppercase) {
                Some(capital) => self.bound(capital, bindings),
                None => self.within(|writer| writer.hole(name, bindings)),
            };
            text = rest.strip_prefix("()").unwrap_or(rest);
        }
        filled + text
    }

    fn bound(&mut self, capital: char, bindings: &mut Bindings) -> String {
        if let Some(text) = bindings.get(&capital) {
            return text.clone();
        }
        let text = match capital {
            'T' => self.write("$type"),
            'K' => self.write("$k"),
            'U' => self.write("$bound"),
            'E' => self.write("$e"),
            'W' => self.write("$place"),
            _ => self.name(capital),
        };
        if matches!(capital, 'E' | 'W') {
            self.scope.subjects.push(text.clone());
        }
        bindings.insert(capital, text.clone());
        text
    }

    fn name(&mut self, initial: char) -> String {
        self.names += 1;
        format!("{}_{}", initial.to_ascii_lowercase(), self.names)
    }

    fn hole(&mut self, name: &str, bindings: &mut Bindings) -> String {
        let is_shallow = self.scope.expression_depth < MAX_EXPRESSION_DEPTH;
        let is_menu = self.style == Style::Menu;
        let (function, is_wild) = (self.scope.function, self.style != Style::Tame);
        let text = match name {
            "k" => return (1 + self.random.below(8).min(self.random.below(8))).to_string(),
            "type" => return Integer::any(&mut self.random).name.to_owned(),
            "body" | "counted" | "round" | "skippable" => return self.block(name, bindings),
            "access" if is_menu => "TOUCH($index);",
            "e" if is_menu && !self.random.one_in(4) => "$atom",
            "atom" if is_menu && self.random.one_in(16) => "loaded",
            "value_call" if is_menu => "$atom",
            "pointer_call" if is_menu => "in",
            "update_call" if is_menu => "exchange(",
            "subject" => &self.recent(|scope| &scope.subjects, "$id"),
            "place" => &self.recent(|scope| &scope.places, "spare"),
            "action" => &self.recent(|scope| &scope.actions, "$place = $e;"),
            "exit" => &self.recent(|scope| &scope.exits, ";"),
            "pointer" if self.random.one_in(4) => "other",
            "pointer" => &self.recent(|scope| &scope.pointers, "in"),
            "e" if is_shallow
                && !self.random.one_in(2 + usize::from(self.scope.expression_depth == 0) * 3) =>
            {
                "$compound"
            }
            "e" => "$atom",
            "test" if !is_shallow => "($subject $cmp $bound)",
            "statement"
                if self.scope.statement_depth < MAX_STATEMENT_DEPTH && !self.random.one_in(3) =>
            {
                "$control"
            }
            "statement" => "$change",
            "tick" if is_wild && function == Function::Kernel && !self.random.one_in(8) => {
                "WATCH_LOOP;"
            }
            "tick" => "if (++fuel > 20) break;",
            "value_call" if function > Function::Leaf => "value(ARGUMENTS, $atom, $atom)",
            "value_call" => "$atom",
            "pointer_call" if function > Function::Leaf => "pointer(ARGUMENTS, $atom, $atom)",
            "pointer_call" => "in",
            "update_call" if function > Function::Update => "update(ARGUMENTS, $e, $atom,",
            "update_call" => "exchange(",
            "tile_access" if function == Function::Kernel => "tile[$index + bias] = 1;",
            "tile_access" => "scratch[$index] = 1;",
            _ => self.choose(name),
        };
        self.scope.expression_depth += usize::from(matches!(name, "compound" | "test"));
        self.write(text)
    }

    fn recent(&mut self, list: fn(&Scope) -> &Vec<String>, otherwise: &str) -> String {
        let mut newest_first = list(&self.scope).iter().rev();
        let taken = newest_first.find(|_| self.random.one_in(2));
        taken.or(list(&self.scope).last()).map_or(otherwise, String::as_str).to_owned()
    }

    fn block(&mut self, kind: &str, bindings: &mut Bindings) -> String {
        self.scope
            .subjects
            .extend(['M', 'N'].iter().filter_map(|name| bindings.get(name).cloned()));
        self.scope.statement_depth += 1;
        match kind {
            "counted" | "round" => {
                self.scope.exits.extend(["break;", "continue;"].map(str::to_owned))
            }
            "skippable" => {
                let label = self.bound('L', bindings);
                self.scope.exits.push(format!("goto {label};"));
                return self.write("if ($test) $exit $statement");
            }
            _ => {}
        }
        let tick = if kind == "round" { "$tick " } else { "" };
        let contents =
            self.random.pick(&["$access", "$access", "$statement $access", "$access $statement"]);
        self.write(&format!("{{ {tick}{contents} }}"))
    }
}

/// Leaves out what needs a check of its own, and what would spoil the proofs of the other dishes.
fn suits_a_menu(name: &str, text: &str) -> bool {
    let is_unsequenced = name == "compound" && text.starts_with("($place");
    let is_access = [
        "sum +=",
        "in[",
        "other[",
        "out[",
        "TABLE[$id",
        "TABLE[$atom",
        "list[$id",
        "$pointer[",
        "*--",
    ];
    !is_unsequenced && !is_access.iter().any(|mark| text.contains(mark))
}
