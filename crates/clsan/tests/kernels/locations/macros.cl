// A fault inside a macro is placed where the macro is used.
// options: -DLAST(p)=p[n] -D STEP=1
// buffer: data int[2]
// launch: expand(data, 2)
#define AT(array, index) array[index]
#define CLEAR(array, index) \
    do {                    \
        AT(array, index) = 0; \
    } while (0)
#define NAME(stem) stem##ta

kernel void expand(global int *data, int n) {
    CLEAR(data, n - STEP);
    CLEAR(data, n);         // expect: out-of-bounds offset=8 column=5
    CLEAR(NAME(da), n + 1); // expect: out-of-bounds object=data offset=12 column=5
    LAST(data) = 1;         // expect: out-of-bounds offset=8 column=5
    /* A comment and a spliced line
       do not shift what follows. */ da\
ta[0] = 1;
    data[__LINE__] = 1;     // expect: out-of-bounds offset=80
}
