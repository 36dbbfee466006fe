// buffer: out int[4]
// launch: spaces(out, 1)
// result: out = 3 0 5 0
constant int table[3] = {1, 2, 3};

kernel void spaces(global int2 *out, int n) {
    local int tile[3];
    int own[3];
    out[0] = vload2(n, table);      // expect: out-of-bounds space=constant object=table offset=8
    vstore2((int2)(5, 6), n, tile); // expect: out-of-bounds space=local object=tile offset=8
    vstore2((int2)(tile[2]), n, own); // expect: out-of-bounds mode=write space=private object=own
    out[1] = vload2(n, own);        // expect: out-of-bounds mode=read space=private object=own
}
