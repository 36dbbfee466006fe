// PoCL crashes unless a called kernel with `__local` variables is inlined, and shadows make it large.
// flags: --checks default,race,uninit
// buffer: large int[4]
// buffer: small int[3]
// launch: reverse(large) global=4
// launch: outer(small) global=4
// result: large = 3 2 1 0
// result: small = 13 12 11
kernel void reverse(global int *out) {
    local int tile[4];
    int i = get_local_id(0);
    tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[3 - i]; // expect: out-of-bounds kernel=outer object=data offset=12 count=1
}

kernel void outer(global int *data) {
    reverse(data);
    if (get_local_id(0) < 3) data[get_local_id(0)] += 10;
}
