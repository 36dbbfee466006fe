//! Clang must agree with the sizes, alignments and offsets of random records.

use clsan_judge::{Random, Unit, judge_all, parse_cleanly};

#[rustfmt::skip]
const LEAVES: [&str; 19] = [
    "char", "bool", "short", "int", "long", "float", "double", "size_t", "char2", "char3", "short3",
    "float3", "int8", "double16", "global int *", "Loose", "Strict", "enum Wide", "enum Narrow",
];

const PRELUDE: &str = "typedef long __attribute__((aligned(2))) Loose;
typedef int Strict __attribute__((aligned(32)));
enum Wide { WIDE = 1L << 40 };
enum __attribute__((packed)) Narrow { NARROW = 300 };
";

struct Writer {
    random: Random,
    records: Vec<String>,
    members: usize,
}

impl Writer {
    fn attributes(&mut self) -> String {
        let bytes = 1 << self.random.below(7);
        match self.random.below(12) {
            0 | 1 => "__attribute__((packed))".into(),
            2 => format!("__attribute__((aligned({bytes})))"),
            3 => format!("__attribute__((packed, aligned({bytes})))"),
            4 if bytes == 1 => "__attribute__((aligned))".into(),
            _ => String::new(),
        }
    }

    fn member(&mut self, depth: u32) -> String {
        if depth < 2 && self.random.one_in(8) {
            let keyword = self.keyword();
            return format!("{keyword} {};", self.body(depth + 1));
        }
        let ty = match !self.records.is_empty() && self.random.one_in(6) {
            true => self.random.pick(&self.records).clone(),
            false => self.random.pick(&LEAVES).to_string(),
        };
        // An array's elements cannot be aligned beyond their size.
        let is_array = ty != "Strict" && self.random.one_in(4);
        let length = if is_array { format!("[{}]", self.random.below(4)) } else { String::new() };
        self.members += 1;
        format!(
            "{} {ty} m{}{length} {};",
            self.attributes(),
            self.members.clone(),
            self.attributes()
        )
    }

    fn keyword(&mut self) -> &'static str {
        if self.random.one_in(4) { "union" } else { "struct" }
    }

    fn body(&mut self, depth: u32) -> String {
        let members: Vec<_> = (0..=self.random.below(5)).map(|_| self.member(depth)).collect();
        format!("{{ {} }} {}", members.join(" "), self.attributes())
    }

    fn record(&mut self) -> String {
        let bytes = 1 << self.random.below(5);
        let pragma = match self.random.below(16) {
            0 => format!("#pragma pack({bytes})\n"),
            1 => format!("#pragma pack(push, {bytes})\n"),
            2 | 3 => "#pragma pack(pop)\n".into(),
            4 | 5 => "#pragma pack()\n".into(),
            _ => String::new(),
        };
        let (keyword, tag) = (self.keyword(), format!("R{}", self.records.len()));
        let text = format!("{pragma}{keyword} {} {tag} {};\n", self.attributes(), self.body(0));
        self.records.push(format!("{keyword} {tag}"));
        text
    }
}

fn random_unit(seed: u64) -> Unit {
    let mut writer = Writer { random: Random(seed), records: Vec::new(), members: 0 };
    let records: String = (0..60).map(|_| writer.record()).collect();
    let target = ["--target=spir", "--target=spir64", "--target=x86_64"][seed as usize % 3];
    Unit { name: format!("seed {seed}"), ..Unit::new(format!("{PRELUDE}{records}"), target) }
}

#[test]
fn random_records_are_laid_out_as_clang_does() {
    judge_all(&Vec::from_iter((0..24).map(random_unit)), |unit| {
        let program = parse_cleanly(std::slice::from_ref(unit))?;
        let mut claims = Vec::new();
        for record in program.types.records.values() {
            let Some(tag) = record.tag else { continue };
            let keyword = if record.is_union { "union" } else { "struct" };
            let name = format!("{keyword} {}", program.name(tag));
            claims.push(format!("sizeof({name}) == {}", record.size.ok_or("a size is unknown")?));
            claims.push(format!("_Alignof({name}) == {}", record.align));
            claims.extend(record.fields.iter().filter_map(|field| {
                let member = program.name(field.name?);
                Some(format!("__builtin_offsetof({name}, {member}) == {}", field.offset))
            }));
        }
        assert!(claims.len() > 120);
        let claims: String =
            claims.iter().map(|c| format!("_Static_assert({c}, \"\");\n")).collect();
        unit.clang().check(&[&unit.source, claims.as_bytes()].concat())
    });
}
