//! What launches need to know of a device, asked once for each build.

use clsan_cl::Query;
use opencl_sys as cl;

use super::Target;
use crate::launch::AlarmKind;

pub struct Device {
    /// In bytes, of every buffer that the driver allocates.
    pub base_alignment: u64,
    pub largest_group: Option<u64>,
    pub local_memory: u64,
    pub global_memory: u64,
    pub largest_buffer: u64,
    pub has_wide_atomics: bool,
    pub is_little_endian: bool,
    pub alarm: Option<AlarmKind>,
}

impl Device {
    pub fn of(target: Target) -> Self {
        let (api, query) = (target.api, Query::Device(target.device));
        let bits: u32 = api.get(query, cl::CL_DEVICE_MEM_BASE_ADDR_ALIGN).unwrap_or(0);
        let largest_group = api.get::<usize>(query, cl::CL_DEVICE_MAX_WORK_GROUP_SIZE);
        Self {
            base_alignment: u64::from(bits / 8).max(1),
            largest_group: largest_group.ok().filter(|&size| size > 0).map(|size| size as u64),
            local_memory: api.get(query, cl::CL_DEVICE_LOCAL_MEM_SIZE).unwrap_or(u64::MAX),
            global_memory: api.get(query, cl::CL_DEVICE_GLOBAL_MEM_SIZE).unwrap_or(0),
            largest_buffer: api.get(query, cl::CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap_or(0),
            has_wide_atomics: (api.text(query, cl::CL_DEVICE_EXTENSIONS))
                .is_ok_and(|all| all.contains("cl_khr_int64_base_atomics")),
            is_little_endian: api.get(query, cl::CL_DEVICE_ENDIAN_LITTLE) == Ok(cl::CL_TRUE),
            alarm: AlarmKind::of(target),
        }
    }
}
