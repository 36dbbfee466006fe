// A work-item that has faulted still takes part.
// needs: subgroups
// options: -cl-std=CL3.0
// buffer: in int[7] = 1
// buffer: total int[1]
// launch: sum(in, total) global=8
// result: total = 7
kernel void sum(global const int *in, global int *total) {
    int sum = sub_group_reduce_add(in[get_global_id(0)]); // expect: out-of-bounds object=in offset=28 count=1
    if (get_sub_group_local_id() == 0) atomic_add(total, sum);
}
