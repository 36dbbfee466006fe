//! Clears or copies marks that share a byte with others, which no command of the driver's can.

use std::ops::Range;

use clsan_cl::{Error, Handle, Owned, Query, Result};
use clsan_instrument::buffer_marks::PER_WORD;
use opencl_sys as cl;

use crate::base::{OwnQueue, Target, on_large_stack};

/// PoCL would compile the kernel again for each size that it chose itself.
const GROUP: u64 = 64;

pub struct Move<'a> {
    pub to: Handle,
    pub marks: Range<u64>,
    /// Another buffer of marks, and the first to copy. With none they are cleared.
    pub from: Option<(Handle, u64)>,
    pub waits: &'a [Handle],
}

impl Move<'_> {
    pub fn enqueue(self, target: Target, own: &OwnQueue, queue: Handle) -> Result<()> {
        let (api, Range { start, end }) = (target.api, self.marks);
        let program = own.mover.get_or_init(|| build(target)).as_ref().map_err(|&error| error)?;
        let kernel = api.create_kernel(program.handle(), "move_marks")?;
        let (kernel, (from, source)) = (kernel.handle(), self.from.unwrap_or((self.to, 0)));
        for (index, buffer) in [(0, self.to), (3, from)] {
            api.set_argument(kernel, index, &[buffer])?;
        }
        for (index, number) in [(1, start), (2, end), (4, source)] {
            api.set_argument(kernel, index, &[number])?;
        }
        api.set_argument(kernel, 5, &[u32::from(self.from.is_some())])?;
        let largest = api.size(Query::Device(target.device), cl::CL_DEVICE_MAX_WORK_GROUP_SIZE)?;
        let (group, words) = (GROUP.min(largest), end.div_ceil(PER_WORD) - start / PER_WORD);
        let range = [&[][..], &[words.next_multiple_of(group)], &[group]];
        api.launch_after(queue, kernel, range, self.waits, None)
    }
}

fn build(Target { api, context, device, .. }: Target) -> Result<Owned> {
    let built = on_large_stack(|| Ok(api.build(context, device, include_str!("mover.cl"), "")));
    built.map_err(|_| Error(cl::CL_BUILD_PROGRAM_FAILURE))?.map_err(|failure| failure.error)
}
