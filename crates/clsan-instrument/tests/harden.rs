//! What a hardened twin refuses and what it admits.

use clsan_instrument::instrument;
use clsan_judge::{HARDENED, Unit, cases_in, judge_all, judge_twin, parse_units, twin_of};

fn kernel(before: &str, body: &str) -> Unit {
    let source = format!("{before}\nkernel void k(global int *p, int n) {{\n{body}\n}}\n");
    Unit { name: format!("{:?}", (before, body)), ..Unit::new(source, "-cl-std=CL2.0") }
}

/// What stands before the kernel, its body, and a part of the reason.
#[rustfmt::skip]
const REFUSED: &[(&str, &str, &str)] = &[
    ("", "__asm__(\"\");", "inline assembly"),
    ("__asm__(\"\");", "", "inline assembly"),
    ("int f(int *) __asm__(\"g\");", "", "inline assembly"),
    ("", "int __clsan = 0;", "reserved"),
    ("#define GLUE(a, b) a##b", "int GLUE(__cl, san_own);", "reserved"),
    ("", "int _cl_sin;", "reserved"),
    ("", "int $name;", "ASCII"),
    ("", "__builtin_assume(n < 4);", "reserved"),
    ("", "if (n) __builtin_unreachable();", "reserved"),
    ("", "*p = _Generic(n, int: 1, default: p[9]);", "reserved"),
    ("_Noreturn void f(void) {}", "f();", "cannot use"),
    ("", "typedef char size_t;", "hides"),
    ("", "int uint = 0;", "hides"),
    ("", "enum { ulong };", "hides"),
    ("typedef int T;", "if (sizeof(enum { T })) {}", "both an enumerator"),
    ("extern constant int environ[];", "*p = environ[0];", "defined nowhere"),
    ("int outside(int);", "*p = outside(1);", "defined nowhere"),
    ("constant char memcpy[] = \"code\";", "", "symbol of the driver's"),
    ("kernel void _local_id_x(void) {}", "", "symbol of the driver's"),
    ("__attribute__((noreturn)) void f(void) {}", "f();", "attribute `noreturn`"),
    ("void f(int *x) {}", "int x __attribute__((aligned(8), cleanup(f)));", "attribute `cleanup`"),
    ("typedef int __attribute__((__mode__(DI))) T;", "", "attribute `__mode__`"),
    ("#pragma weak k", "", "#pragma weak"),
    ("", "_Pragma(\"clang loop vectorize(assume_safety)\") for (;;) {}", "#pragma clang"),
    ("#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable", "", "#pragma OPENCL"),
    ("", "constant char *s = \"?\\\n?/\\\"\";", "trigraph"),
    ("int g(int); int f(int n) { return g(n); } int g(int n) { return f(n); }", "f(n);", "recursive"),
    ("kernel void inner(void) { local int x; }", "inner();", "is called"),
    ("", "int a[1 << 20]; a[n] = 1;", "private memory"),
    ("typedef struct { int a[1 << 20]; } S;", "((global S *)p)[0] = ((global S *)p)[1];", "private memory"),
    ("", "if (n) goto in; *p = ({ in: ; 1; });", "leads into"),
    ("", "if (n) goto in; if (p[0]) { in: barrier(CLK_LOCAL_MEM_FENCE); }", "divergence"),
    ("", "union { char c; long l; } u = {1}; *p = u.l;", "bytes of a union"),
    ("typedef union { char c; long l; } U;", "*p = ((U)(char)n).l;", "union"),
    ("typedef union { float3 v; } U;", "((global U *)p)[0] = ((global U *)p)[1];", "copies a union"),
    ("", "*p = as_int4((int3)(n)).w;", "fourth lane"),
    ("", "*p = ((int3)(n)).hi.y;", "fourth lane"),
    ("", "global int *volatile q = p + n;", "itself `volatile`"),
    ("", "volatile struct { global int *q; } s = {p + n};", "itself `volatile`"),
    ("", "event_t e; *(long *)&e = 1;", "pointer to an event"),
    ("", "long e = 1; wait_group_events(1, (event_t *)&e);", "pointer to an event"),
    ("", "clk_event_t e = create_user_event();", "device-side enqueue"),
    ("", "*p = work_group_broadcast(n, 1 << 20);", "which work-items"),
    ("", "*p = sub_group_reduce_add(n);", "which work-items"),
    ("", "vstore_half(1.0f, 0, (global void *)p);", "wrong type"),
    ("", "atomic_inc((volatile global atomic_int *)p);", "wrong type"),
    ("", "char c; frexp(1.0f, &c);", "wrong type"),
    ("constant char format[] = \"%d\";", "printf(format, n);", "not a string literal"),
    ("", "printf(\"%s\", (constant char *)(long)n);", "only a string literal"),
    ("", "printf(\"%d %d\", n);", "takes 2 values"),
    ("", "printf(\"%ld\", n);", "value 1"),
    ("", "printf(\"%n\", p);", "not standard"),
];

#[test]
fn what_could_get_past_the_checks_is_refused() {
    let units: Vec<_> = REFUSED.iter().map(|(before, body, _)| kernel(before, body)).collect();
    judge_all(&units, |unit| {
        let wanted = REFUSED[units.iter().position(|it| it.name == unit.name).unwrap()].2;
        let program = parse_units(std::slice::from_ref(unit))?;
        let kernels: Vec<_> = program.kernels().collect();
        match instrument(&program, &kernels, HARDENED, &Default::default()) {
            Err(refusal) if refusal.reason.contains(wanted) => Ok(()),
            Err(reason) => Err(format!("refused for another reason: {reason}")),
            Ok(_) => Err("admitted".into()),
        }
    });
}

#[test]
fn their_harmless_neighbours_are_admitted() {
    let before = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable
        typedef unsigned int uint;
        void memcpy(global int *to, int from) { *to = from; }
        int unreached(void) { __asm__(\"\"); return vendor_builtin(); }
        __attribute__((overloadable, always_inline)) int mul_hi(int3 v) { return v.z; }
        struct __attribute__((__packed__)) S { char c; float3 v; union { int i; float f; }; };
        const int table[2] = {1, 2};";
    let body = "int length = 3, step = sizeof(unreached());
        memcpy(p, mul_hi((int3)(length)));
        union { float f; long l; } u = {0};
        p[1] = ({ int r; switch (n) { case 1: r = 2; } r; });
        struct S s = {1}, t;
        ((global struct S *)p)[n] = n ? s : t;
        ((global struct S *)p)->v.xy = 1.0f;
        event_t events[2], one;
        local int tile[4];
        events[n] = async_work_group_copy(tile, p, 4, 0);
        wait_group_events(1, events + n);
        printf(\"%s %5.2f %lu %v2hld\\n\", \"text\", 1.0f, get_global_id(0), (int2)(n));
        uchar4 bytes = (uchar4)(n) / (uchar4)(p[2]) % (uchar)n;
        #pragma unroll 2
        for (int i = 0; i < n; i++) p[i] /= table[i] + u.l + __func__[i];";
    judge_all(&[kernel(before, body)], |unit| {
        let units = std::slice::from_ref(unit);
        judge_twin(units, &twin_of(&parse_units(units)?, HARDENED)?)
    });
}

#[test]
fn no_macro_of_the_driver_reaches_a_name() {
    let twin = twin_of(&parse_units(&[kernel("", "int INLINE = n;")]).unwrap(), HARDENED).unwrap();
    let (before, _) = twin.sources[0].split_once("int INLINE").unwrap();
    assert!(before.contains("#undef INLINE\n") && !before.contains("#undef int\n"));
}

#[test]
fn linked_units_are_refused() {
    let units = [kernel("int f(long);", "f(1);"), Unit::new("int f(int *p) { return *p; }", "")];
    let refusal = twin_of(&parse_units(&units).unwrap(), HARDENED).err().unwrap();
    assert!(refusal.contains("linked from units"), "{refusal}");
}

#[test]
fn clang_accepts_whatever_is_admitted_of_the_awkward_programs() {
    let admitted = std::sync::atomic::AtomicUsize::new(0);
    judge_all(&cases_in("tests/constructs"), |unit| {
        let units = std::slice::from_ref(unit);
        let program = parse_units(units)?;
        let twins = program.kernels().filter_map(|kernel| {
            instrument(&program, &[kernel], HARDENED, &Default::default()).ok()
        });
        twins.into_iter().try_for_each(|twin| {
            admitted.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            judge_twin(units, &twin)
        })
    });
    assert!(admitted.into_inner() >= 10);
}
