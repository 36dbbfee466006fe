// A write past the end of a row would land in the next one.
// image: line 1d 2
// image: plane 2d 2x2
// image: volume 3d 2x2x2
// launch: paint(line, plane, volume, 2)
// result: line = 1 20
// result: plane = 1 2 3 20
// result: volume = 1 2 3 4 5 6 7 20
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

kernel void paint(write_only image1d_t line, write_only image2d_t plane, write_only image3d_t volume, int n) {
    float4 good = 20, bad = 99;
    write_imagef(line, n - 1, good);
    write_imagef(plane, (int2)(n - 1), good);
    write_imagef(volume, (int4)(1, 1, n - 1, 77), good);
    write_imagef(line, n, bad);                    // expect: out-of-bounds mode=write space=image object=line
    write_imagef(plane, (int2)(n, 0), bad);        // expect: out-of-bounds object=plane
    write_imagef(plane, (int2)(1 - n, 1), bad);    // expect: out-of-bounds object=plane
    write_imagef(volume, (int4)(0, 0, n, 0), bad); // expect: out-of-bounds object=volume
}
