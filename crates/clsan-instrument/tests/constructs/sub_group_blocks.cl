// options: -cl-std=CL2.0 -cl-no-stdinc -Xclang -finclude-default-header
kernel void blocks(global uint *g, global ushort *narrow, image2d_t image, int i) {
    intel_sub_group_block_write2(g, intel_sub_group_block_read2(g + i)); // checked
    narrow[0] = intel_sub_group_block_read_us4(narrow + i).x + intel_sub_group_block_read(image, (int2)i); // checked
}
