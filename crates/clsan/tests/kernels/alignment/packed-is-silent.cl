// buffer: records uchar[14] iota
// buffer: out int[4]
// launch: unpack(records, out) global=2
typedef struct __attribute__((packed)) { uchar tag; int value; short extra[1]; } Record;
typedef int __attribute__((aligned(1))) loose_int;

kernel void unpack(global Record *records, global int *out) {
    int i = get_global_id(0);
    Record copy = records[i];
    records[i].value += records[i].extra[0];
    out[i] = copy.value;
    out[i + 2] = *(global loose_int *)((global uchar *)&records[i] + 1);
}
