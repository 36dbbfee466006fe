//! Generates kernels. All have the same parameters, whose types vary.

mod grammar;
mod menu;
mod writer;

use crate::{Integer, MAX_ITEMS};
pub use menu::DISHES;
use writer::{Function, Scope, Writer};

/// Each has variables of its own, so that one unknown value does not spoil a whole kernel.
const EPISODES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Anything goes. Only a twin built with `-DWATCHED=1` may run.
    Wild,
    /// As wild, with one of [`DISHES`] small pieces running in each launch.
    Menu,
    /// It ends, and with calm arguments it gives the same results every time. Its parameters after
    /// the buffers are the `long`s of [`crate::Plan::words`].
    Tame,
}

/// The first parameters, in order. `result` follows them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Buffer {
    In,
    Other,
    Out,
    Tally,
    Lookup,
    Records,
    Scratch,
}

impl Buffer {
    pub const ALL: [Self; 7] =
        [Self::In, Self::Other, Self::Out, Self::Tally, Self::Lookup, Self::Records, Self::Scratch];
}

/// A program whose one kernel is named `test`.
pub struct Kernel {
    pub style: Style,
    pub source: String,
    pub input: Integer,
    pub output: Integer,
    pub scalars: [Integer; 4],
}

const TAME_ENTRY: &str = "
kernel void test(BUFFERS, long w0, long w1, long w2, long w3, long w4, long w5, long w6, long w7, long w8) {
    S0 s0 = w0; S1 s1 = w1; S2 s2 = w2; S3 s3 = w3;
    int n = w4, divisor = w5, bias = w6;
    int4 quad = (int4)(w7, w8, w0, w1);
    Record config = {w8, {w0, w1, w7, w2}, w3, 0, w8, w7};";

impl Kernel {
    pub fn generate(seed: u64, style: Style) -> Self {
        let mut writer = Writer::new(seed, style);
        let [input, output, cell, scalars @ ..] =
            [(); 7].map(|()| Integer::any(&mut writer.random));
        let mut source = format!("#define MAX_ITEMS {MAX_ITEMS}\n");
        let types = [input, output, cell].into_iter().chain(scalars);
        for (alias, ty) in ["In", "Out", "Cell", "S0", "S1", "S2", "S3"].iter().zip(types) {
            source += &format!("typedef {} {alias};\n", ty.name);
        }
        source += include_str!("prelude.cl");
        source += &match style {
            Style::Wild => helpers(&mut writer) + "\nENTRY" + &kernel_body(&mut writer),
            Style::Tame => helpers(&mut writer) + TAME_ENTRY + &kernel_body(&mut writer),
            Style::Menu => format!("\nENTRY{}", menu::body(&mut writer)),
        };
        Self { style, source, input, output, scalars }
    }

    pub fn element_size(&self, buffer: Buffer) -> u64 {
        match buffer {
            Buffer::In | Buffer::Other => self.input.bytes as u64,
            Buffer::Out => self.output.bytes as u64,
            Buffer::Tally | Buffer::Scratch => 4,
            Buffer::Lookup => 2,
            Buffer::Records => 24,
        }
    }
}

fn helpers(writer: &mut Writer) -> String {
    let mut text = String::new();
    for (function, head, cells, exit) in [
        (Function::Leaf, "$type value", &[][..], "return $e;"),
        (Function::Leaf, "global const In *pointer", &[], "return $pointer + $atom;"),
        (Function::Update, "void update", &["(*x)", "(*y)"], "return;"),
    ] {
        writer.scope = Scope::default();
        writer.scope.function = function;
        writer.scope.places = ["a", "b"].iter().chain(cells).map(|&name| name.to_owned()).collect();
        writer.scope.subjects = writer.scope.places.clone();
        writer.scope.exits = vec![exit.to_owned()];
        let more = if cells.is_empty() { "" } else { ", Cell *x, Cell *y" };
        let change = if cells.is_empty() { "" } else { "    $change\n" };
        text += &writer.write(&format!(
            "\n{head}(PARAMETERS, $type a, $type b{more}) {{\n    VARIABLES;\n    $statement\n{change}    {exit}\n}}\n"
        ));
    }
    text
}

fn kernel_body(writer: &mut Writer) -> String {
    let has_barriers = writer.random.one_in(4);
    let mut text = "\n    local short tile[20];\n    int rounds = 0;\n    VARIABLES;\n".to_owned();
    for episode in 0..EPISODES {
        writer.scope = Scope::default();
        writer.scope.function = Function::Kernel;
        writer.scope.exits.push(format!("goto end_{episode};"));
        if !has_barriers && episode >= EPISODES / 2 {
            writer.scope.exits.push("return;".to_owned());
        }
        text += "    {\n";
        for _ in 0..2 + writer.random.below(2) {
            text += &format!("        {}\n", writer.declare("declaration"));
        }
        text += &writer.write("        $statement\n        $statement\n        $access\n");
        text += &format!("    }}\n    end_{episode}:;\n");
        if has_barriers && writer.random.one_in(2) {
            writer.scope = Scope::default();
            text += &writer.write(
                "    for (int $N = 0; $N < n; $N += $k) { scratch[$N + $id] = 1; BARRIER; }\n",
            );
        }
    }
    text + "    stop: result[ITEM] = sum;\n}\n"
}
