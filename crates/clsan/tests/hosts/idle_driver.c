// An ICD with one GPU, which can be listed and nothing more.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <string.h>

static cl_icd_dispatch table;
static cl_icd_dispatch *platform = &table, *device = &table;

static cl_int answer(const void *value, size_t size, void *out, size_t *size_out) {
    if (out) memcpy(out, value, size);
    if (size_out) *size_out = size;
    return CL_SUCCESS;
}

static cl_int list(void *handle, void *out, cl_uint *count) {
    if (count) *count = 1;
    return answer(&handle, sizeof handle, out, NULL);
}

static cl_int get_platforms(cl_uint, cl_platform_id *out, cl_uint *count) {
    return list(&platform, out, count);
}

static cl_int get_devices(cl_platform_id, cl_device_type type, cl_uint, cl_device_id *out, cl_uint *count) {
    return type & CL_DEVICE_TYPE_GPU ? list(&device, out, count) : CL_DEVICE_NOT_FOUND;
}

static cl_int get_platform_info(cl_platform_id, cl_platform_info name, size_t, void *out, size_t *size_out) {
    const char *text = name == CL_PLATFORM_VERSION ? "OpenCL 1.2 " : name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Idle";
    return answer(text, strlen(text) + 1, out, size_out);
}

static cl_int get_device_info(cl_device_id, cl_device_info name, size_t, void *out, size_t *size_out) {
    cl_device_type type = CL_DEVICE_TYPE_GPU;
    return name == CL_DEVICE_TYPE ? answer(&type, sizeof type, out, size_out) : answer("idle", 5, out, size_out);
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!table.clGetPlatformInfo)
        table = (cl_icd_dispatch){.clGetPlatformInfo = get_platform_info, .clGetDeviceIDs = get_devices, .clGetDeviceInfo = get_device_info};
    if (strcmp(name, "clGetPlatformInfo") == 0) return get_platform_info;
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? get_platforms : NULL;
}
