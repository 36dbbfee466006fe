// Work-item 0 faults in the fast version of the loop, and work-item 1 in the other.
// buffer: picks int[3] = 0 5 1
// buffer: ends int[2] = 3 4
// buffer: bins int[2]
// launch: scatter(picks, ends, bins) global=2
// result: bins = 3 2
kernel void scatter(global const int *picks, global const int *ends, global int *bins) {
    int end = ends[get_global_id(0)];
#pragma unroll 2
    for (int k = 0; k < end; k++) {
        int pick = picks[k]; // expect: out-of-bounds object=picks work-item=1,0,0 count=1
        atomic_inc(bins + pick); // expect: out-of-bounds object=bins offset=20 work-item=0,0,0 count=2
    }
}
