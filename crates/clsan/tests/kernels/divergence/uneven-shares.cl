// buffer: data int[40] iota
// launch: differences(data, local[160], 40) global=16 local=16
kernel void differences(global int *data, local int *copy, int count) {
    for (int at = get_local_id(0); at < count; at += get_local_size(0)) {
        copy[at] = data[at];
        barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
        data[at] -= copy[at - get_local_id(0)];
    }
}
