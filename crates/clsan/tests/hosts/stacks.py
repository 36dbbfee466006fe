"""An overrun through PyOpenCL, and a refused call through ctypes, which lets go of the interpreter's lock."""
import ctypes

import pyopencl as cl


def fill(queue, kernel, buffer):
    kernel(queue, (5,), (1,), buffer)  # launch


context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void fill(global int *out) { out[get_global_id(0)] = 1; }").build()
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 16)  # creation
fill(queue, program.fill, buffer)  # caller
queue.finish()
ctypes.CDLL("libOpenCL.so.1").clFlush(ctypes.c_void_p(buffer.int_ptr))  # call
