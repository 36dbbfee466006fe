//! Random kernels that are valid by construction, as cases in the format of `kernels.rs`.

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

const BARRIER: &str = "\n    barrier(CLK_LOCAL_MEM_FENCE);\n    ";
const SUB_GROUP_WORK: &str = "
#if defined cl_khr_subgroups || defined cl_intel_subgroups
    sum += sub_group_scan_inclusive_add(sum) * get_max_sub_group_size() + get_sub_group_id();
#endif
    ";

/// All three make the same random choices.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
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

    /// Each work-item works on its own part of `tile`, and then reads the others'.
    fn round(&mut self, depth: usize) -> String {
        let phases = [false, true].map(|shares_tile| {
            self.shares_tile = shares_tile;
            self.block(depth) + BARRIER
        });
        phases.concat()
    }

    /// Something that a whole group does together, under control flow that is the same for all of it.
    fn collective(&mut self, depth: usize) -> String {
        let alike = self.choose(&["group", "group + n", "in[group]", "in[n] + group"]);
        match self.random.below(if depth == 0 { 4 } else { 8 }) {
            0 | 1 => self.round(depth.min(1)),
            2 => "sum += exchange(tile, lid, sum);".into(),
            3 => SUB_GROUP_WORK.into(),
            4 => format!("if (({alike}) & 1) {{ {} }}", self.collective(depth - 1)),
            5 => {
                let [yes, no] = [depth - 1; 2].map(|depth| self.collective(depth));
                format!("if (({alike}) % 3 == 0) {{ {yes} }} else {{ {no} }}")
            }
            6 => {
                let (round, body) = (format!("round{depth}"), self.collective(depth - 1));
                format!("for (uint {round} = 0; {round} <= ({alike}) % 3; {round}++) {{ {body} }}")
            }
            _ => format!("if ({alike} == 1) return; {}", self.collective(depth - 1)),
        }
    }
}

/// One case that launches a kernel for each seed, and the object of each site of the last.
pub fn generate(seeds: impl IntoIterator<Item = u64>, form: Form) -> (String, Vec<&'static str>) {
    let helpers = ["global", "constant", "local", "private"].map(|space| {
        format!("{space} uint *after_{space}({space} uint *p, int n) {{ return p + n; }}\n")
    });
    let mut text = format!(
        "// options: -w
// buffer: in int[{}] = 7 100 3 41 8
constant uint table[{}] = {{9, 2, 30}};
{}uint exchange(local uint *tile, uint lid, uint value) {{
    tile[lid * {SLICE}] = value;{BARRIER}value = tile[(lid + 1) % {GROUP} * {SLICE}];{BARRIER}return value;
}}
",
        IN.length,
        TABLE.length,
        helpers.concat(),
    );
    let mut sites = Vec::new();
    for seed in seeds {
        let variables = ["sum", "id", "lid", "n"].map(String::from).into();
        let random = Random(seed);
        let mut writer = Writer { random, form, sites: Vec::new(), variables, shares_tile: false };
        text += &kernel(&mut writer, seed);
        sites = writer.sites;
    }
    (text, sites)
}

fn kernel(writer: &mut Writer, seed: u64) -> String {
    let (first, rest) = (writer.block(2), writer.collective(2));
    let each = |write: fn(Object) -> String| OBJECTS.map(write).concat();
    let members = each(|Object { name, space, .. }| format!("{space} uint *{name}; "));
    let names = each(|Object { name, .. }| format!("{name}, "));
    let aliases =
        each(|Object { name, space, .. }| format!("{space} uint *{name}_again = {name}; "));
    format!(
        "// buffer: tally{seed} int[{}]
// buffer: out{seed} int[{}] iota
// buffer: reached{seed} int[{}]
// launch: seed{seed}(in, tally{seed}, out{seed}, reached{seed}, 3) global={ITEMS} local={GROUP}
kernel void seed{seed}(global uint *in, global uint *tally, global uint *out, global int *reached, uint n) {{
    uint id = get_global_id(0), lid = get_local_id(0), group = get_group_id(0);
    uint sum = id * 5, own[{}] = {{id, 4}};
    local uint tile[{}];
    struct {{ {members}}} held = {{ {names}}};
    {aliases}
    for (int i = 0; i < {SLICE}; i++) tile[lid * {SLICE} + i] = id + i;
    {first}
    {rest}
    out[id * {SLICE}] += sum + own[0] + own[{}];
}}
",
        TALLY.length,
        OUT.length,
        writer.sites.len().max(1),
        OWN.length,
        TILE.length,
        OWN.length - 1,
    )
}
