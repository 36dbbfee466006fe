//! Buffers and images.

use clsan_cl::{Error, Handle};
use opencl_sys as cl;

use crate::base::as_clsan;
use crate::calls::writes;
use crate::checks::harden::fresh;
use crate::ffi::next::Next;
use crate::ffi::parameters::Word;
use crate::objects::Kind;
use crate::shadow::{is_shortage, pieces};

pub unsafe fn create(next: &Next, parent: Handle) -> Handle {
    let shadows = &next.layer.launcher.shadows;
    let is_short = |object: &Handle| is_shortage(Error(next.call.status(object.word())));
    let object = next.adopt(parent, shadows.with_room(|| next.forward(), is_short));
    // Under `--harden`, the application gets it only once it is zeroed.
    if !object.is_null()
        && next.layer.session.settings().hardens
        && !fresh::zero_object(next.call, object)
    {
        next.api
            .table()
            .clReleaseMemObject
            .inspect(|release| _ = as_clsan(|| release(object.raw())));
        return next.refuse(cl::CL_MEM_OBJECT_ALLOCATION_FAILURE);
    }
    next.keep_with(object, Kind::Memory, || {
        let (editions, record) = (&next.layer.launcher.editions, next.layer.objects.find(object));
        record.inspect(|record| writes::note_created(editions, next.call, record));
        as_clsan(|| pieces::for_new_object(shadows, next.api, object))
    })
}
