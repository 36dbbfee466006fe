// The user's names and macros must not reach into the generated code.
// options: -Dstate=1 -Dbounds=2 -Dcheck=3
// buffer: out int[2]
// launch: shadow(out, 1)
// result: out = 6 12
#define at 4
typedef int offset;
constant int value = 5;

kernel void shadow(global offset *p, int size) {
    int min = state + bounds + check, log = at + value;
    p[size - 1] = min;
    {
        offset own[2] = {0, 3};
        global offset *outer = p;
        offset *p = own;
        outer[size] = p[size] + log;
    }
}
