kernel void scale(global float *out, global float *in, local float *tile, float k) {
    tile[get_local_id(0)] = in[get_global_id(0)];
    out[get_global_id(0)] = tile[get_local_id(0)] * k * GAIN;
}
