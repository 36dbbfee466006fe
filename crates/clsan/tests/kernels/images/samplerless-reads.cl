// image: line 1d 2
// image: plane 2d 2x2
// image: volume 3d 2x2x2
// buffer: out float[3]
// launch: fetch(line, plane, volume, out) global=3
// result: out = 3 10 0
float texel(image2d_t image, int y) { return read_imagef(image, (int2)(0, y)).x; } // expect: out-of-bounds object=plane

kernel void fetch(image1d_t line, image2d_t plane, image3d_t volume, global float *out) {
    int i = get_global_id(0);
    out[i] = read_imagef(line, i).x // expect: out-of-bounds mode=read space=image object=line count=1 work-item=2,0,0
             + texel(plane, i)
             + read_imagef(volume, (int4)(0, 0, i, 0)).x; // expect: out-of-bounds object=volume
}
