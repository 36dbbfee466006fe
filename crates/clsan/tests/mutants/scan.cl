// buffer: values int[16] iota
// launch: scan(values) global=16 local=8
kernel void scan(global int *values) {
    global int *own = values + get_global_id(0);
    for (int reach = 1; reach < 8; reach *= 2) {
        int before;
        before = 0; // remove
        if (get_local_id(0) >= reach) before = own[-reach];
        barrier(CLK_GLOBAL_MEM_FENCE); // remove
        *own += before;
        barrier(CLK_GLOBAL_MEM_FENCE); // remove
    }
}
