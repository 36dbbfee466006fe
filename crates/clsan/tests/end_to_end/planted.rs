//! Random kernels that are valid by construction. Each must be clean under every check and compute
//! what it does without clsan. Then one index is moved out of its object, and clsan must name that
//! line and no other. `CLSAN_SEEDS=100..200` chooses other kernels.

use crate::support::sandbox::Sandbox;
use crate::support::tools::KERNEL_HOST;
use clsan_judge::Random;

const ITEMS: usize = 8;
const GROUP: usize = 4;
/// How many elements of a written buffer belong to each work-item.
const SLICE: usize = 3;

#[derive(Clone, Copy)]
struct Object {
    name: &'static str,
    space: &'static str,
    length: usize,
    /// The variable that says which slice is a work-item's own.
    owner: Option<&'static str>,
}

const IN: Object = Object { name: "in", space: "global", length: 13, owner: None };
const TABLE: Object = Object { name: "table", space: "constant", length: 5, owner: None };
const TALLY: Object = Object { name: "tally", space: "global", length: 4, owner: None };
const OWN: Object = Object { name: "own", space: "private", length: 6, owner: None };
const OUT: Object =
    Object { name: "out", space: "global", length: ITEMS * SLICE, owner: Some("id") };
const TILE: Object =
    Object { name: "tile", space: "local", length: GROUP * SLICE, owner: Some("lid") };
const OBJECTS: [Object; 6] = [IN, TABLE, TALLY, OWN, OUT, TILE];

/// All three make the same random choices.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Valid,
    /// Counts how often each site is reached.
    Census,
    FaultAt(usize),
}

struct Writer {
    random: Random,
    form: Form,
    /// The object of each site.
    sites: Vec<&'static str>,
    variables: Vec<String>,
    /// Between two barriers, all of `tile` may be read and none of it written.
    shares_tile: bool,
}

impl Writer {
    fn choose(&mut self, texts: &[impl ToString]) -> String {
        self.random.pick(texts).to_string()
    }

    /// Unsigned throughout, so that nothing overflows.
    fn value(&mut self, depth: usize) -> String {
        if depth == 0 {
            let constant = format!("{}u", self.random.below(40));
            return self.choose(&[&self.variables[..], &[constant]].concat());
        }
        let tile = if self.shares_tile { Object { owner: None, ..TILE } } else { TILE };
        let object = *self.random.pick(&[IN, IN, TABLE, OWN, OUT, tile]);
        match self.random.below(7) {
            0..=2 => self.place(object, depth - 1),
            3 => {
                let (site, pointer, index) = self.site(object, 2, depth - 1);
                format!("{site}vload2(0, {pointer} + {index}).y")
            }
            4 => {
                let [test, yes, no] = [0, depth - 1, depth - 1].map(|depth| self.value(depth));
                format!("({test} & 1 ? {yes} : {no})")
            }
            _ => {
                let [left, right] = [depth - 1; 2].map(|depth| self.value(depth));
                format!("(uint)({left} {} {right})", self.choose(&["+", "-", "*", "^", "&&", "<"]))
            }
        }
    }

    /// The start of its line, a pointer to the object, and an index with room for `width` elements.
    fn site(&mut self, object: Object, width: usize, depth: usize) -> (String, String, String) {
        let (Object { name, space, length, owner }, site) = (object, self.sites.len());
        self.sites.push(name);
        let pointer = self.choose(&[
            name.to_owned(),
            name.to_owned(),
            format!("{name}_again"),
            format!("held.{name}"),
            format!("(after_{space}({name}, 1) - 1)"),
            format!("(sum & 2 ? {name} : {name}_again)"),
            format!("(({space} uint *)({space} char *){name})"),
        ]);
        let (value, last) = (self.value(depth), owner.map_or(length, |_| SLICE) - width);
        let start = owner.map_or(String::new(), |owner| format!("{owner} * {SLICE} + "));
        let good = self.choose(&[
            format!("(int)({start}{value} % {})", last + 1),
            format!("(int)({start}min({value}, {last}u))"),
        ]);
        let bad = self.choose(&[
            format!("(int)({} + ({value} & 1))", length - width + 1),
            format!("(-1 - (int)({value} & 1))"),
        ]);
        let index = match self.form {
            Form::Census => format!("(atomic_inc(reached + {site}), {good})"),
            Form::FaultAt(faulty) if faulty == site => bad,
            _ => good,
        };
        (format!("\n        /* site {site} */ "), pointer, index)
    }

    fn place(&mut self, object: Object, depth: usize) -> String {
        let (site, pointer, index) = self.site(object, 1, depth);
        site + &self.choose(&[
            format!("{pointer}[{index}]"),
            format!("(*({pointer} + {index}))"),
            format!("({pointer} + 2)[{index} - 2]"),
        ])
    }

    fn statement(&mut self, depth: usize) -> String {
        let target = *self.random.pick(&[OUT, OWN, if self.shares_tile { OUT } else { TILE }]);
        let value = self.value(2);
        match self.random.below(if depth == 0 { 5 } else { 9 }) {
            0 => format!("sum = sum * 3 + {value};"),
            1 | 2 => format!("{} {} {value};", self.place(target, 1), self.choose(&["=", "^="])),
            3 => {
                let (site, pointer, index) = self.site(target, 2, 1);
                format!("{site}vstore2((uint2)(sum, {value}), 0, {pointer} + {index});")
            }
            4 => {
                let (site, pointer, index) = self.site(TALLY, 1, 1);
                format!("{site}atomic_add({pointer} + {index}, {value});")
            }
            5 | 6 => {
                let [yes, no] = [depth - 1; 2].map(|depth| self.block(depth));
                format!("if ({value} & 1) {yes} else {no}")
            }
            _ => {
                let counter = format!("i{depth}");
                self.variables.push(counter.clone());
                let (body, leave) = (self.block(depth - 1), self.choose(&["break", "continue"]));
                self.variables.pop();
                format!(
                    "for (uint {counter} = 0; {counter} < n; {counter}++) {{ {body} if ({value} % 3 == 0) {leave}; sum++; }}"
                )
            }
        }
    }

    fn block(&mut self, depth: usize) -> String {
        let statements = (0..1 + self.random.below(2)).map(|_| self.statement(depth));
        format!("{{\n    {}\n    }}", Vec::from_iter(statements).join("\n    "))
    }
}

/// A case in the format of `kernels.rs`, and the object of each site.
fn generate(seed: u64, form: Form) -> (String, Vec<&'static str>) {
    let variables = ["sum", "id", "lid", "n"].map(String::from).into();
    let mut writer =
        Writer { random: Random(seed), form, sites: Vec::new(), variables, shares_tile: false };
    let phases = [false, true].map(|shares_tile| {
        writer.shares_tile = shares_tile;
        writer.block(2)
    });
    let each = |write: fn(Object) -> String| OBJECTS.map(write).concat();
    let members = each(|Object { name, space, .. }| format!("{space} uint *{name}; "));
    let names = each(|Object { name, .. }| format!("{name}, "));
    let aliases =
        each(|Object { name, space, .. }| format!("{space} uint *{name}_again = {name}; "));
    let helpers = ["global", "constant", "local", "private"].map(|space| {
        format!("{space} uint *after_{space}({space} uint *p, int n) {{ return p + n; }}\n")
    });
    let text = format!(
        "// options: -w
// buffer: in int[{}] = 7 100 3 41 8
// buffer: tally int[{}]
// buffer: out int[{}] iota
// buffer: reached int[{}]
// launch: test(in, tally, out, reached, 3) global={ITEMS} local={GROUP}
constant uint table[{}] = {{9, 2, 30}};
{}kernel void test(global uint *in, global uint *tally, global uint *out, global int *reached, uint n) {{
    uint id = get_global_id(0), lid = get_local_id(0), sum = id * 5, own[{}] = {{id, 4}};
    local uint tile[{}];
    struct {{ {members}}} held = {{ {names}}};
    {aliases}
    for (int i = 0; i < {SLICE}; i++) tile[lid * {SLICE} + i] = id + i;
    {}
    out[id * {SLICE}] += sum + own[0] + own[{}];
}}
",
        IN.length,
        TALLY.length,
        OUT.length,
        writer.sites.len().max(1),
        TABLE.length,
        helpers.concat(),
        OWN.length,
        TILE.length,
        phases.join("\n    barrier(CLK_LOCAL_MEM_FENCE);\n    "),
        OWN.length - 1,
    );
    (text, writer.sites)
}

#[test]
fn valid_kernels_are_clean_and_unchanged_and_a_planted_fault_is_found() {
    let sandbox = Sandbox::with_shared_cache();
    for seed in clsan_soundness::seeds_in("CLSAN_SEEDS").unwrap_or(0..2) {
        let write = |form| {
            let (text, objects) = generate(seed, form);
            sandbox.write("case.cl", &text);
            (format!("{text}\nCLSAN_SEEDS={seed}..{}", seed + 1), objects)
        };
        let plain = || sandbox.output_of(&*KERNEL_HOST, &["case.cl"]);
        let check = |options: &[&str]| sandbox.check(options, &KERNEL_HOST, &["case.cl"]);

        let (text, objects) = write(Form::Valid);
        let results = plain();
        for options in
            [&["--strict"][..], &["--strict", "--no-prove", "--checks=default,race,uninit"]]
        {
            let run = check(options).run;
            assert_eq!((run.status, &run.stdout), (0, &results), "{text} {options:?}\n{run}");
        }

        write(Form::Census);
        let census = plain();
        let counts = census.lines().find_map(|line| line.strip_prefix("reached = ")).unwrap();
        let reached = counts.split(' ').enumerate().filter(|&(_, count)| count != "0");
        let &(site, _) = Random(seed).pick(&Vec::from_iter(reached));

        let (text, _) = write(Form::FaultAt(site));
        let line = text.lines().position(|line| line.contains(&format!("/* site {site} */")));
        let expected =
            format!("out-of-bounds at=case.cl:{} object={}", line.unwrap() + 1, objects[site]);
        println!("{text}");
        check(&[]).finds(&[&expected]);
    }
}
