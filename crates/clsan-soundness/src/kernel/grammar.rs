//! What kernels are made of. `$name` is a hole, filled from the rules of that name or by
//! [`super::writer`]. A hole of one capital has the same text throughout its rule:
//!
//! | Hole | Text |
//! |---|---|
//! | `$T`, `$K`, `$U` | A type, a small constant, a bound |
//! | `$E`, `$W` | An expression, a writable place. The rest of the rule prefers them as indices |
//! | `$N`, `$M` | New integer variables, which the statements inside the rule prefer |
//! | `$P`, `$L` | Other new names |

/// Where a rule may be used.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Always,
    /// In half of the kernels, so that each has more of fewer things.
    Often,
    /// The same, but the result may be undefined or depend on the order of work-items.
    Wild,
    /// Wild, and in few kernels, since it may keep a whole launch from being proved.
    Rare,
}
use Use::{Always, Often, Rare, Wild};

/// A weight, a use and a text.
pub type Rules = &'static [(usize, Use, &'static str)];

pub fn rules(name: &str) -> Rules {
    match name {
        "atom" => ATOMS,
        "bound" => BOUNDS,
        "id" => IDS,
        "constant" => CONSTANTS,
        "divisor" => DIVISORS,
        "compound" => COMPOUNDS,
        "real" => REALS,
        "rounding" => {
            &[(1, Always, "_rte"), (1, Always, "_rtp"), (1, Always, "_rtn"), (1, Always, "")]
        }
        "index" => INDICES,
        "cmp" => COMPARISONS,
        "test" => TESTS,
        "access" => ACCESSES,
        "change" => CHANGES,
        "control" => CONTROLS,
        "declaration" => DECLARATIONS,
        "sweep" => SWEEPS,
        "drift" => DRIFTS,
        "up" => UPWARD_STEPS,
        "down" => DOWNWARD_STEPS,
        "lt" => &[(3, Always, "<"), (2, Always, "<="), (1, Always, "!=")],
        "gt" => &[(2, Always, ">"), (2, Always, ">="), (1, Always, "!=")],
        "dim" => &[
            (12, Always, "0"),
            (4, Often, "1"),
            (1, Often, "2"),
            (1, Rare, "3"),
            (1, Rare, "$atom & 1"),
        ],
        _ => panic!("no rules for ${name}"),
    }
}

#[rustfmt::skip]
const ATOMS: Rules = &[
    (10, Always, "$subject"), (3, Always, "$place"), (4, Always, "$id"), (4, Always, "$bound"),
    (1, Often, "in[$k]"), (1, Often, "other[$id]"), (1, Often, "TABLE[$id & 7]"), (1, Often, "TABLE[$k]"),
    (1, Often, "config.list[$id & 3]"), (1, Rare, "out[$k]"),
];

#[rustfmt::skip]
const BOUNDS: Rules = &[
    (4, Always, "n"), (3, Always, "s0"), (3, Always, "s1"), (2, Always, "s2"), (2, Always, "s3"),
    (6, Always, "$constant"), (1, Often, "config.first"), (1, Often, "config.list[2]"),
    (1, Often, "config.tag"), (1, Often, "config.last"), (1, Often, "quad.y"), (1, Often, "quad.hi.y"),
    (1, Often, "get_global_size($dim)"), (1, Often, "(int)get_local_size($dim)"),
    (1, Often, "get_num_groups($dim)"), (1, Often, "get_global_offset($dim)"), (1, Often, "get_work_dim()"),
];

#[rustfmt::skip]
const IDS: Rules = &[
    (3, Always, "get_global_id($dim)"), (4, Always, "(int)get_global_id($dim)"),
    (2, Always, "(int)get_local_id($dim)"), (1, Often, "get_local_id($dim)"),
    (1, Often, "(uint)get_group_id($dim)"), (1, Often, "($type)get_global_id($dim)"),
    (1, Often, "(get_group_id(0) * get_local_size(0) + get_local_id(0))"),
    (1, Often, "(get_global_id(0) - get_local_id(0))"), (1, Often, "(get_global_id(0) - get_global_offset(0))"),
];

#[rustfmt::skip]
const CONSTANTS: Rules = &[
    (12, Always, "$k"), (3, Always, "0"), (2, Always, "(-$k)"), (2, Often, "$k()u"), (1, Often, "$k()L"),
    (2, Often, "(4 * $k)"), (1, Often, "sizeof(In)"), (1, Often, "127"), (1, Often, "255"),
    (1, Wild, "(-128)"), (1, Wild, "256"), (1, Wild, "32767"), (1, Wild, "65535"), (1, Wild, "INT_MAX"),
    (1, Wild, "INT_MIN"), (1, Wild, "0x80000000"), (1, Wild, "UINT_MAX"), (1, Wild, "ULONG_MAX"),
];

/// Never 0 or -1, which may trap.
#[rustfmt::skip]
const DIVISORS: Rules = &[
    (5, Always, "$k"), (3, Always, "divisor"), (1, Often, "(-1 - $k)"), (1, Often, "$k()u"),
    (3, Often, "(($atom & 3) + 1)"), (2, Often, "((int)get_local_id(0) + $k)"), (1, Often, "(-2 - (int)($atom & 3))"), (1, Often, "get_local_size(0)"),
];

#[rustfmt::skip]
const COMPOUNDS: Rules = &[
    (8, Always, "($e + $e)"), (6, Always, "($e - $e)"), (4, Always, "($e * $k)"), (4, Always, "(($type)$e)"),
    (3, Often, "($atom * $atom)"), (2, Often, "($atom * $bound + $atom)"), (1, Often, "($e * -$k)"),
    (6, Often, "($e / $divisor)"), (8, Often, "($e % $divisor)"), (1, Often, "($E / $K * $K)"),
    (1, Often, "($E - $E % $divisor)"), (1, Often, "($E / divisor * divisor + $E % divisor)"),
    (3, Often, "($e & $e)"), (2, Often, "($e & ((1 << $k) - 1))"), (1, Often, "($e & ~$k)"),
    (1, Often, "($E - ($E & $atom))"), (2, Often, "($e | $e)"), (2, Often, "($e ^ $e)"),
    (2, Often, "($e >> $k)"), (2, Often, "($e << $k)"), (1, Often, "(1 << ($atom & 7))"),
    (2, Often, "($e >> $atom)"), (2, Wild, "($e << $atom)"), (1, Often, "($e >> (28 + $k))"),
    (1, Wild, "($e << (28 + $k))"), (1, Wild, "((long)$e << (55 + $k))"), (1, Often, "($e >> (60 + $k))"),
    (2, Often, "(-$e)"), (1, Often, "(~$e)"), (1, Often, "(!$e)"), (1, Often, "((bool)$e)"), (2, Often, "$test"),
    (4, Often, "($test ? $e : $e)"), (2, Often, "($E $cmp $U ? $E : $U)"), (1, Often, "($atom, $e)"),
    (3, Often, "min(($T)$e, ($T)$e)"), (3, Often, "max(($T)$e, ($T)$e)"),
    (2, Often, "clamp(($T)$e, ($T)0, ($T)n)"), (1, Wild, "clamp(($T)$e, ($T)$atom, ($T)$atom)"),
    (2, Often, "abs(($type)$e)"), (1, Often, "abs_diff(($T)$e, ($T)$e)"),
    (2, Often, "mad24((int)$e, (int)$atom, (int)$e)"), (1, Often, "mad24((uint)$e, (uint)$atom, (uint)$e)"),
    (1, Often, "mul24((int)$e, (int)$atom)"), (1, Often, "mul24((uint)$e, (uint)$atom)"),
    (2, Often, "select(($T)$e, ($T)$e, ($T)$e)"), (1, Often, "select((int)$e, (int)$e, (int)$test)"),
    (2, Often, "convert_$T()_sat(($type)$e)"), (1, Often, "convert_$T(($type)$e)"),
    (1, Often, "as_uint((int)$e)"), (1, Often, "as_char((uchar)$e)"),
    (1, Often, "add_sat(($T)$e, ($T)$e)"), (1, Often, "sub_sat(($T)$e, ($T)$e)"),
    (1, Often, "hadd(($T)$e, ($T)$e)"), (1, Often, "rhadd(($T)$e, ($T)$e)"), (1, Often, "mul_hi(($T)$e, ($T)$e)"),
    (1, Often, "clz(($type)$e)"), (1, Often, "popcount(($type)$e)"), (1, Often, "rotate(($T)$e, ($T)$k)"),
    (1, Often, "bitselect(($T)$e, ($T)$e, ($T)$e)"), (1, Often, "upsample((uchar)$atom, (uchar)$atom)"),
    (3, Often, "((long)$real)"), (5, Often, "convert_long$rounding($real)"), (1, Often, "convert_$T()_sat$rounding((float)$e)"),
    (1, Often, "(((int4)($atom, $atom, $atom, $atom) + quad).wzyx.y)"),
    (1, Often, "((($T()2)(($T)$atom, ($T)$atom) * ($T)$k).y)"),
    (1, Often, "((($T()2)(($T)$atom) $cmp ($T()2)(($T)$atom)).x)"), (1, Often, "((!($T()2)(($T)$atom)).x)"),
    (1, Wild, "((($T()2)(($T)$atom) << ($T()2)(($T)$atom)).x)"), (1, Often, "((($T()2)(($T)$atom) >> ($T)(4 + $k)).y)"),
    (1, Often, "(select((int2)($atom), (int2)($atom), (int2)($atom)).x)"),
    (1, Often, "(((int2)($atom) ? (int2)($atom) : (int2)($atom)).y)"), (1, Often, "(((int2)($atom) ? 1 : (int)$atom).y)"),
    (1, Often, "(((int2)($atom) && (int2)($atom)).y)"), (1, Often, "any((int2)($atom, $atom))"),
    (1, Often, "(min(quad, (int)$atom).z)"), (1, Often, "(convert_$T()2((int2)($atom, $atom)).y)"),
    (1, Often, "(as_uchar4((int)$e).y)"), (1, Often, "(as_int2((long)$e).y)"),
    (2, Often, "$pointer[$atom]"), (1, Often, "TABLE[$atom]"), (1, Often, "records[$atom].tag"),
    (3, Often, "$value_call"), (1, Often, "((in + $atom) - (in + $atom))"),
    (1, Rare, "atomic_inc(tally)"), (3, Rare, "($place++)"), (3, Rare, "($place = $e)"),
];

/// Each fits a `long`. Fused multiplications may round them differently from build to build.
#[rustfmt::skip]
const REALS: Rules = &[
    (3, Always, "((short)$atom * 0.75f)"), (2, Wild, "((float)(int)$atom / $k)"), (2, Wild, "((short)$atom * 0.1f - $k)"),
    (1, Wild, "((double)(int)$atom * -0.3 + (char)$atom)"), (1, Often, "((float)(int)$atom)"), (1, Often, "($k - 0.5f)"),
    (1, Often, "floor($real)"), (1, Often, "ceil($real)"), (1, Often, "round($real)"), (1, Often, "rint($real)"),
    (1, Often, "fabs($real)"), (1, Often, "(-$real)"), (1, Often, "fmin((float)$real, $k.5f)"),
    (1, Often, "clamp((float)$real, -1.5f, $k.f)"), (1, Wild, "mad((float)(char)$atom, 0.2f, (float)$real)"),
];

#[rustfmt::skip]
const INDICES: Rules = &[
    (12, Always, "$subject"), (3, Always, "$place"), (2, Always, "($subject + $atom)"),
    (2, Always, "($bound - $subject)"), (1, Often, "($subject - $subject)"),
    (1, Often, "($subject * $bound + $subject)"), (5, Always, "$e"),
];

#[rustfmt::skip]
const COMPARISONS: Rules = &[
    (5, Always, "<"), (3, Always, "<="), (3, Always, ">"), (3, Always, ">="), (2, Always, "=="), (2, Always, "!="),
];

#[rustfmt::skip]
const TESTS: Rules = &[
    (8, Always, "($subject $cmp $bound)"), (3, Always, "($atom $cmp $subject)"), (3, Always, "($e $cmp $atom)"),
    (2, Often, "($subject >= 0 && $subject < $bound)"), (2, Often, "($subject * $k + $atom $cmp $bound)"),
    (2, Often, "(($type)$subject $cmp $bound)"), (2, Often, "((uint)($subject - $atom) < $bound)"),
    (1, Often, "($subject / $divisor $cmp $bound)"), (1, Often, "(($subject >> $k) $cmp $bound)"),
    (1, Often, "($subject % $divisor $cmp $k - 1)"), (1, Often, "(($subject & $k) == 0)"),
    (3, Often, "($test && $test)"), (3, Often, "($test || $test)"), (2, Often, "(!$test)"),
    (1, Often, "($test & $test)"), (1, Often, "($test | $test)"), (1, Often, "($test ^ $test)"),
    (1, Often, "($test == $test)"), (1, Often, "($test ? $test : $test)"), (1, Often, "($atom & $test)"),
    (2, Often, "(!$place)"), (2, Often, "($place != 0)"), (1, Often, "(other != 0)"),
    (1, Often, "(in + $atom $cmp in + $atom)"), (1, Often, "($pointer == $pointer)"),
    (1, Often, "all((int2)($subject, $atom) $cmp quad.xy)"), (1, Often, "any((int2)($subject, $atom) $cmp quad.xy)"),
    (1, Often, "((float)$subject $cmp (float)$bound)"),
];

/// `bias` moves an index over the ends of a fixed array, as sizes and offsets do for buffers.
/// Stores leave the same bits in any order.
#[rustfmt::skip]
const ACCESSES: Rules = &[
    (12, Always, "sum += $pointer[$index];"), (12, Always, "out[$index] = -1;"), (1, Often, "out[$index] |= -1;"),
    (1, Often, "sum += *($pointer + $index - $atom);"), (1, Often, "sum += (&$pointer[$atom])[$index];"),
    (1, Often, "sum += ($index)[in];"), (1, Often, "sum += ($test ? in : other)[$index];"),
    (2, Often, "sum += $test ? in[$index] : other[$index];"), (1, Often, "sum += $test && in[$index];"),
    (1, Often, "sum += $test || other[$index];"), (1, Often, "if (other) sum += other[$index];"),
    (1, Often, "out[$place++] = -1;"), (1, Often, "sum += in[--$place];"), (1, Often, "sum += in[$place = $atom];"),
    (2, Often, "sum += lookup[$index];"), (2, Often, "scratch[$index] = 1;"), (1, Often, "ignored += scratch[$index];"),
    (1, Often, "atomic_inc(&tally[$index]);"), (1, Often, "atomic_add(tally + $index, 2);"),
    (1, Often, "atomic_inc(scratch + $index);"), (1, Wild, "atomic_inc((global uint *)((global char *)tally + $index));"),
    (1, Often, "sum += vload4($index, $pointer).w;"), (1, Often, "sum += vload3($index, in + $atom).x;"),
    (1, Often, "vstore2((Out)-1, $index, out);"), (1, Often, "vstore3((Out)-1, $atom, out + $index);"),
    (1, Often, "ignored += vload_half($index, (global const half *)in) > 0;"),
    (1, Often, "ignored += vloada_half3($index, (global const half *)in).x > 0;"),
    (1, Wild, "fract(1.5f, (global float *)out + $index);"),
    (1, Often, "sum += ((global const $type *)$pointer)[$index];"),
    (2, Often, "sum += *(global const $type *)((global const uchar *)in + $index * $k);"),
    (1, Often, "sum += ((global const int3 *)in)[$index].y;"), (1, Often, "sum += (*(global const short2 *)(in + $index)).x;"),
    (1, Often, "sum += vload2($atom, (global const int *)((global const char *)in + $index)).x;"),
    (1, Often, "sum += records[$index].wide;"), (1, Often, "sum += records[$atom].list[$index + bias];"),
    (1, Often, "sum += (&records->list[1])[$index + bias];"), (1, Often, "{ Record $P = records[$index]; sum += $P.last; }"),
    (1, Often, "sum += (*&records[1].list)[$index + bias];"), (1, Often, "sum += (&records[1].wide)[$index];"),
    (1, Often, "sum += vload2($index + bias, records[1].list).y;"), (1, Often, "sum += config.list[$index + bias];"),
    (1, Often, "sum += TABLE[$index + bias];"), (1, Often, "sum += GRID[$atom][$index + bias];"),
    (1, Often, "sum += \"string\"[$index + bias];"), (1, Often, "sum += quad[$index + bias];"),
    (2, Often, "own[$index + bias] = $atom;"), (1, Often, "sum += own[$index + bias];"),
    (1, Often, "sum += vload2($index + bias, own).x;"), (1, Often, "((char *)own)[$index + bias] = 1;"),
    (1, Often, "sum += *(int *)((char *)own + $index + bias);"), (2, Often, "$tile_access"),
];

#[rustfmt::skip]
const CHANGES: Rules = &[
    (8, Always, "$W = $e; $access"), (3, Always, "$W += $atom; $access"), (2, Always, "$place -= $atom;"),
    (2, Always, "$place++;"), (1, Often, "--$W; $access"), (3, Always, "$place = $e;"), (8, Always, "$action"),
    (1, Wild, "$W *= $atom; $access"), (1, Often, "$W /= $divisor; $access"), (1, Often, "$W %= $divisor; $access"),
    (1, Often, "$W >>= $atom; $access"), (1, Wild, "$W <<= $k; $access"), (1, Often, "$W &= $atom; $access"),
    (1, Often, "$W |= $atom; $access"), (1, Often, "$W ^= $atom; $access"), (2, Often, "$place = $test;"),
    (1, Often, "$test && ($W = $e); $access"), (1, Often, "$test ? ($W += $k) : ($place -= $k); $access"),
    (1, Often, "{ $T $P = $W; $W = $atom; $place = $P; } $access"), (1, Rare, "out[$k] = $atom;"),
];

#[rustfmt::skip]
const UPWARD_STEPS: Rules = &[
    (8, Always, "++"), (4, Always, " += $k"), (2, Often, " += $atom"), (1, Often, " += get_global_size(0)"),
    (1, Often, " += divisor"), (1, Often, " <<= 1"), (1, Wild, " *= 3"), (1, Often, " += 1 + ($atom & 3)"),
    (1, Wild, " += 100"), (1, Often, " -= -$k"), (1, Often, " -= 1"),
];

#[rustfmt::skip]
const DOWNWARD_STEPS: Rules = &[
    (6, Always, "--"), (4, Always, " -= $k"), (2, Often, " -= $atom"), (2, Often, " >>= 1"), (1, Often, " /= $divisor"),
    (1, Often, " += -1u"),
];

/// `$round` starts by spending fuel. Loops with a `$counted` body end by themselves, as `n` is small.
#[rustfmt::skip]
const CONTROLS: Rules = &[
    (6, Always, "if ($test) $body"), (3, Always, "if ($test) $body else $body"), (4, Always, "if ($E $cmp $bound) $body"),
    (3, Often, "if ($E >= $constant && $E < $bound) $body"), (2, Often, "if ($E < 0 || $E >= $bound) $body else $body"),
    (3, Always, "if ($test) $exit $access"), (3, Often, "if ($E $cmp $atom) $exit $access"),
    (3, Often, "if ($test) $W = $e; $access"), (2, Often, "if ($W $cmp $U) $W = $U; $access"),
    (2, Often, "if ($W $cmp $bound) { $change $access }"), (1, Often, "if ($W++ $cmp $bound) $body"),
    (1, Often, "if ($test && ($W = $e) $cmp $bound) $body else $body"),
    (1, Often, "if ($W $cmp $bound && ($W += $atom, $test)) $body"),
    (2, Often, "{ bool $P = $W $cmp $bound; $statement if ($P) $body else $body }"),
    (1, Often, "{ $T $P = $E $cmp $bound; $change if (!$P) $body }"),
    (2, Often, "{ $T $N = $W; $change if ($N $cmp $bound) $body }"),
    (2, Often, "switch ($E) { case 0: $body case 1: $body break; case $K + 1: $W = $atom; break; default: $body } $access"),
    (1, Often, "switch ($W) { default: $change case -1: $body break; case $K: $body } $access"),
    (1, Often, "switch ($E & 3) { case 2: $W = $atom; case 3: $body } $access"),
    (3, Often, "$skippable $L: $access"), (1, Often, "do $counted while (0); $access"),
    (1, Rare, "if ($test) goto $L; if ($test) { $change $L: $access }"),
    (1, Rare, "if ($test) goto $L; for (; $W < $bound; $W++) { $round $L: $access }"),
    (1, Rare, "switch ($atom & 1) { case 0: while ($W < $bound) { $round case 1: $W++; } } $access"),
    (3, Rare, "$L: $change if ($test && ++fuel < 9) goto $L; $access"),
    (3, Rare, "$W = $atom; $L: $access $W$up; if ($W $lt $bound && ++fuel < 30) goto $L;"),
    (8, Rare, "BARRIER;"), (4, Rare, "if ($bound $cmp $atom) BARRIER;"), (4, Rare, "BARRIER_IN_CALL;"),
    (4, Always, "for (int $N = $k - 1; $N < n; $N += $k) $counted"), (2, Often, "for (int $N = n; $N >= 0; $N -= $k) $counted"),
    (2, Often, "for (int $N = get_local_id(0); $N <= n; $N += get_local_size(0)) $counted"),
    (2, Often, "for ($type $N = 0; $N < $k; $N++) $counted $access"),
    (2, Often, "for (int $N = 0; $N < n; $N++, $W$up) $counted $access"),
    (1, Often, "for (int $N = $subject & 7; $N < ($atom & 15); ++$N) $counted"),
    (6, Always, "for ($type $N = $atom; $N $lt $atom; $N$up) $round"),
    (4, Often, "for ($type $N = $atom; $N $gt $atom; $N$down) $round"),
    (2, Often, "for ($type $N = $e; $N + $atom $lt $e; $N$up) $round"), (1, Often, "for ($type $N = $atom; $N * $k < $bound; $N$up) $round"),
    (2, Often, "for ($T $N = $atom, $M = $atom; $N $lt $bound; $N$up, $M$up) $round"),
    (2, Often, "for ($T $N = $atom, $M = $atom; $N $lt $M; $N$up, $M$down) $round"),
    (1, Often, "for ($type $N = $atom; $N-- > 0;) $round"),
    (3, Often, "for ($W = $atom; $W $lt $bound; $W$up) $round $access"),
    (2, Often, "while ($W $gt $bound) { $round $W$down; } $access"), (2, Often, "while ($test) $round $access"),
    (2, Often, "do { $round $W$up; } while ($W $lt $bound); $access"), (1, Often, "do $round while (--$W $gt $bound); $access"),
    (2, Often, "for ($T $N = $k, $M = $atom; $N > 0; $N >>= 1, $M$up) $round $access"),
    (2, Often, "for (;; $W$up) { if ($W $cmp $bound) break; $round } $access"),
    (2, Often, "for ($type $N = 0; $N < $bound; $N++) { $round if ($test) $W$up; } $access"),
    (1, Often, "for ($T $N = $atom, $M = $bound; $N < $M;) { $tick $T $P = $N + ($M - $N) / 2; if (in[$P] < $atom) $N = $P + 1; else $M = $P; }"),
    (2, Often, "for (global const In *$P = in + $atom; $P $lt in + $atom; $P += $k) { $tick sum += *$P; }"),
    (1, Often, "for (global Out *$P = out + $atom; $P $gt out;) { $tick *--$P = -1; }"),
    (1, Often, "{ global const In *$P = $pointer; for (int $N = 0; $N < n; $N++, $P += $atom) sum += $P[$k - 1]; sum += *$P; }"),
    (1, Often, "{ global const char *$P = (global const char *)in; for (int $N = 0; $N < n; $N++, $P += $k) sum += *(global const $type *)$P; }"),
    // Only a twin ends this one, and then its condition still holds.
    (12, Rare, "{ int $N = 0; while ($N < 1) $N = lookup[-(1L << 40)]; out[min($N, 4) - 1] = -1; }"),
];

/// After `=>` come what the declaration brings, between bars: places, `@` pointers and `!` actions.
#[rustfmt::skip]
const DECLARATIONS: Rules = &[
    (14, Always, "$type $N = $e; => $N"), (4, Always, "int $N = $id; => $N"), (1, Often, "bool $N = $test; => $N"),
    (1, Often, "size_t $N = $e; => $N"), (1, Often, "volatile int $N = $atom; => $N"),
    (2, Often, "$T $N = $e, *$P = &$N; => $N | (*$P)"),
    (2, Often, "$T $N = $atom, $M = $atom, *$P = $test ? &$N : &$M; => $N | $M | (*$P) | !$P = &$M; | !*$P = $e;"),
    (1, Often, "$T $N = $atom, $M = $atom, *$P = &$N, **$L = &$P; => $N | $M | (**$L) | !*$L = &$M; | !*$P += $k;"),
    (1, Often, "$T $N = $atom, $M = $atom, *$P[2] = {&$N, &$M}; => $N | $M | !*$P[$atom & 1] = $e;"),
    (3, Often, "$T $N = $e; size_t $P = (size_t)&$N; => $N | !*($T *)$P = $e;"),
    (2, Often, "$type $N = $e; => $N | (*(uchar *)&$N) | !((char *)&$N)[$atom & 1] = $atom;"),
    (2, Often, "$T $P[3] = {$atom, $e}; => $P[0] | $P[1] | $P[2] | $P[$atom & 1] | !$P[$atom] = $e; | !vstore2(($T)$atom, 0, $P + 1);"),
    (1, Often, "$T $P[2][2] = {{$atom}, {$atom, $atom}}; => $P[1][0] | $P[0][1] | !$P[0][$atom] = $e;"),
    (1, Often, "int $P[4]; for (int $N = 0; $N < 4; $N++) $P[$N] = $N * $k + $atom; => $P[3] | $P[$atom & 3] | !$P[$atom] += $k;"),
    (2, Often, "Record $P = config; => $P.first | $P.list[3] | $P.tag | !$P.list[$atom] = $e; | !$P = records[$atom]; | !$P = config;"),
    (1, Often, "Record $P = {$atom, .tag = $atom}, $L = $P; => $P.first | $P.tag | $L.first | $P.last | !$P = $L; | !$L = $test ? $P : config;"),
    (2, Often, "union { uint all; char bytes[4]; short half_; } $P = {$e}; => $P.all | $P.bytes[0] | $P.bytes[$atom & 3] | $P.half_"),
    (2, Often, "int4 $P = (int4)($atom, $atom, quad.zx); => $P.x | $P.s1 | $P.w | !$P.xy = $P.yx; | !$P += (int)$atom; | !$P.odd = (int2)($atom, $k); | !$P[$atom & 3] = $atom;"),
    (1, Often, "$T()2 $P = ($T)$atom; => $P.x | $P.hi | !$P -= ($T)$atom; | !(($T *)&$P)[1] = $atom; | !$P = -$P.yx;"),
    (1, Wild, "float $P = $real; => !$P += $real; | !$P /= $k; | !$P--; | !out[convert_int_sat($P)] = -1; | !sum += in[(long)$P];"),
    (1, Often, "int $N = $atom; => $N | !frexp((float)(short)$atom, &$N);"),
    (3, Often, "Cell $N = $atom, $M = $atom; => $N | $M | !$update_call &$N, &$M); | !$update_call &$N, &$N);"),
    (3, Often, "global const In *$P = $pointer + $e; => @$P | !$P += $atom; | !$P = other; | !sum += *$P++; | !$P = $pointer - $atom;"),
    (1, Often, "global const In *$P = $test ? other : 0; => @$P | !if ($P) sum += $P[$index]; | !$P = in;"),
    (1, Often, "global const In *$P = in, **$L = &$P; => @$P | @(*$L) | !*$L += $atom; | !*$L = other;"),
    (1, Often, "struct { global const In *at; } $P = {in + $atom}; => @$P.at | !$P.at += $atom;"),
    (2, Often, "global const In *$P = $pointer_call; => @$P"),
];

/// Variables that take every value of a range, so that a bound that is too tight is always passed.
#[rustfmt::skip]
const SWEEPS: Rules = &[
    (3, Always, "int $N = get_global_id($dim); => $N"), (3, Always, "$type $N = $id; => $N"),
    (3, Always, "$type $N = $id - $k; => $N"), (2, Always, "int $N = (int)get_global_id(0) - $k; => $N"),
    (2, Always, "$type $N = $id * $k + $bound; => $N"), (1, Always, "$type $N = $bound - $id; => $N"),
    (2, Always, "$type $N = $bound; => $N"),
];

/// Loops in which a variable moves by amounts that change from round to round.
#[rustfmt::skip]
const DRIFTS: Rules = &[
    (2, Always, "for (int $N = 0; $N < n; $N++) { $W += $N $cmp $k ? $k : $k - 4; $access } $access"),
    (2, Always, "for (int $N = 0; $N < n; $N++) { if ($N $cmp $k) $W += $k; else $W += $k; } $access"),
    (1, Always, "for (int $N = 0; $N < n; $N++) { $W -= min($N, $k); } $access"),
    (1, Always, "for (int $N = 0; $N < n; $N++) { $W += $N & $k; } $access"),
    (1, Always, "for (int $N = 0; $N < n; $N++) { $W += $N > 0 ? $K : $K - 1; } $access"),
    (1, Always, "for (int $N = 0; $N < n; $N++) { $place = $W; $W = $N; } $access"),
    (2, Always, "for (int $N = 0; $N < n; $N++) { $place = $compound; } $access"),
];
