//! Random control flow around barriers. Each work-item hashes the barriers that it reaches, with the
//! rounds and calls that it is in. A run without the barriers and without clsan tells which groups
//! part: clsan must blame just those, and every work-item must compute what it did there.
//!
//! `CLSAN_LOCKSTEP_SEEDS` sets how many kernels are made.

use std::path::PathBuf;

use crate::support::sandbox::Sandbox;
use clsan_judge::Random;

const GROUPS: usize = 24;
const GROUP: usize = 4;
/// How many of a kernel's split groups are tried, each in a run of its own.
const SPLIT_GROUPS: usize = 4;

struct Writer {
    random: Random,
    names: usize,
    /// The counters of the loops around.
    counters: Vec<String>,
    can_break: bool,
    is_in_kernel: bool,
}

impl Writer {
    fn name(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    /// Differs for each barrier or call, and for each round.
    fn place(&mut self) -> String {
        let start = format!("(path * 31 + {})", self.name());
        self.counters.iter().fold(start, |place, counter| format!("({place} * 7 + {counter})"))
    }

    fn value(&mut self, depth: usize) -> String {
        let bit = self.random.below(10);
        match self.random.below(if depth == 0 { 4 } else { 9 }) {
            0 | 1 => format!("(own >> {bit} & 1)"),
            2 => format!("(common >> {} & 1)", bit % 4),
            3 => self
                .counters
                .last()
                .map_or("(own & 3)".into(), |round| format!("({round} == (own & 1))")),
            4 | 5 if self.is_in_kernel => {
                format!("helper(own ^ 1, common, {}, trace, sum)", self.place())
            }
            6 => format!(
                "({} ? {} : {})",
                self.value(depth - 1),
                self.value(depth - 1),
                self.value(depth - 1)
            ),
            _ => format!(
                "({} {} {})",
                self.value(depth - 1),
                self.random.pick(&["&&", "||", "&&", "+"]),
                self.value(0)
            ),
        }
    }

    fn block(&mut self, depth: usize) -> String {
        let statements: Vec<_> =
            (0..1 + self.random.below(3)).map(|_| self.statement(depth)).collect();
        format!("{{\n{}\n}}", statements.join("\n"))
    }

    fn repeated(&mut self, depth: usize) -> String {
        let counter = format!("round_{}", self.name());
        let (start, could_break) =
            (format!("int {counter} = 0;"), std::mem::replace(&mut self.can_break, true));
        self.counters.push(counter.clone());
        let (limit, body) = (format!("1 + ({} & 1)", self.value(1)), self.block(depth));
        self.counters.pop();
        self.can_break = could_break;
        match self.random.below(3) {
            0 => format!("for ({start} {counter} < {limit}; {counter}++) {body}"),
            1 => format!("{{ {start} while (++{counter}, {counter} <= {limit}) {body} }}"),
            _ => format!("{{ {start} do {body} while (++{counter}, {counter} < {limit}); }}"),
        }
    }

    fn statement(&mut self, depth: usize) -> String {
        let (name, inner) = (self.name(), depth.saturating_sub(1));
        match self.random.below(if depth == 0 { 4 } else { 10 }) {
            0 | 1 => format!("*trace = *trace * 33 + {}; SYNC;", self.place()),
            2 => format!(
                "uint term_{name} = {}; *sum = *sum * 3 + term_{name} + {name};",
                self.value(2)
            ),
            3 => {
                let jumps = [
                    (true, if self.is_in_kernel { "return" } else { "return own >> 3 & 1" }),
                    (true, "goto done"),
                    (self.can_break, "break"),
                    (self.counters.iter().any(|counter| counter.starts_with("round")), "continue"),
                ];
                let jumps: Vec<_> = jumps.iter().filter(|jump| jump.0).map(|jump| jump.1).collect();
                format!("if ({} && {}) {};", self.value(0), self.value(1), self.random.pick(&jumps))
            }
            4 => format!("if ({}) {}", self.value(1), self.block(inner)),
            5 | 6 => {
                format!("if ({}) {} else {}", self.value(1), self.block(inner), self.block(inner))
            }
            7 => self.repeated(inner),
            8 => {
                self.counters.push(format!("tries_{name}"));
                let (body, limit) = (self.block(inner), self.value(1));
                self.counters.pop();
                format!(
                    "int tries_{name} = 0; again_{name}: {body} if (++tries_{name}, tries_{name} < 1 + ({limit} & 1)) goto again_{name};"
                )
            }
            _ => {
                let (value, could_break) =
                    (self.value(1), std::mem::replace(&mut self.can_break, true));
                let [first, second, third] = [(); 3].map(|()| self.block(0));
                self.can_break = could_break;
                format!(
                    "switch ({value} + (own >> 4 & 2)) {{ case 0: {first} case 1: {second} break; default: {third} }}"
                )
            }
        }
    }
}

fn program(seed: u64) -> String {
    let mut random = Random(seed);
    // The work-items of a group differ in at most one bit.
    let inputs = (0..GROUPS).flat_map(|_| {
        let (bits, odd_one, change) =
            (random.below(1024), random.below(GROUP), 1 << random.below(12));
        (0..GROUP).map(move |lane| (bits ^ if lane == odd_one { change } else { 0 }).to_string())
    });
    let (inputs, count) = (Vec::from_iter(inputs).join(" "), GROUPS * GROUP);
    let mut writer =
        Writer { random, names: 0, counters: Vec::new(), can_break: false, is_in_kernel: false };
    let helper = writer.block(1);
    writer.is_in_kernel = true;
    let body = [(); 2].map(|()| writer.block(2)).join("\n");
    format!(
        "// buffer: in int[{count}] = {inputs}
// buffer: traces int[{count}]
// buffer: sums int[{count}]
uint helper(uint own, uint common, uint path, global uint *trace, global uint *sum) {{
{helper}
done:
return *sum & 1;
}}
kernel void k(global const uint *in, global uint *trace, global uint *sum, uint common) {{
uint own = in[get_global_id(0)], path = 0;
trace += get_global_id(0), sum += get_global_id(0);
{body}
done:
*trace += 1; SYNC;
}}
"
    )
}

fn numbers(stdout: &str, buffer: &str) -> Vec<String> {
    let line = stdout.lines().find_map(|line| line.strip_prefix(buffer)?.strip_prefix(" = "));
    line.unwrap_or_else(|| panic!("no `{buffer}` in {stdout}")).split(' ').map(Into::into).collect()
}

struct Trial {
    sandbox: Sandbox,
    host: PathBuf,
    seed: u64,
}

impl Trial {
    /// Writes a case that launches these groups.
    fn case(&self, sync: &str, groups: &[usize]) -> String {
        let launch = |group: &usize| {
            format!(
                "// launch: k(in, traces, sums, {}) global={GROUP} local={GROUP} offset={}\n",
                group % 16,
                group * GROUP
            )
        };
        let (path, launches) =
            (self.sandbox.path().join("case.cl"), String::from_iter(groups.iter().map(launch)));
        std::fs::write(&path, format!("#define SYNC {sync}\n{}{launches}", program(self.seed)))
            .unwrap();
        path.to_str().unwrap().into()
    }

    fn check(&self, groups: &[usize], expected: &str, is_split: bool) {
        let case = self.case("barrier(CLK_GLOBAL_MEM_FENCE)", groups);
        let checked = self.sandbox.check(&["--strict"], &self.host, &[&case]);
        let context = format!(
            "seed {}, groups {groups:?}:\n{}\n{}",
            self.seed,
            program(self.seed),
            checked.run
        );
        let findings = &checked.report.findings;
        assert!(findings.iter().all(|finding| finding.kind == "barrier-divergence"), "{context}");
        assert_eq!(!findings.is_empty(), is_split, "{context}");
        for buffer in ["traces", "sums"] {
            let [got, wanted] =
                [&checked.run.stdout, expected].map(|stdout| numbers(stdout, buffer));
            for items in groups.iter().map(|group| group * GROUP..(group + 1) * GROUP) {
                assert_eq!(got[items.clone()], wanted[items], "`{buffer}` of {context}");
            }
        }
    }
}

#[test]
fn just_the_groups_that_part_are_blamed() {
    let sandbox = Sandbox::with_shared_cache();
    let host = crate::support::tools::KERNEL_HOST.clone();
    let (mut trial, mut totals) = (Trial { sandbox, host, seed: 0 }, [0, 0]);
    let seeds = std::env::var("CLSAN_LOCKSTEP_SEEDS").map_or(3, |count| count.parse().unwrap());
    for seed in 0..seeds {
        trial.seed = seed;
        let all = Vec::from_iter(0..GROUPS);
        let expected = trial.sandbox.output_of(&trial.host, &[&trial.case("", &all)]);
        let traces = numbers(&expected, "traces");
        let is_split = |group: &&usize| {
            traces[*group * GROUP..][..GROUP].windows(2).any(|pair| pair[0] != pair[1])
        };
        let (split, whole): (Vec<usize>, Vec<usize>) = all.iter().partition(is_split);
        trial.check(&whole, &expected, false);
        split.iter().take(SPLIT_GROUPS).for_each(|&group| trial.check(&[group], &expected, true));
        totals = [totals[0] + whole.len(), totals[1] + split.len()];
    }
    assert!(totals.iter().all(|&total| total > 0), "whole and split groups: {totals:?}");
}
