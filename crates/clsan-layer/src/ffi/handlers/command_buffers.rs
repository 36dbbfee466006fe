//! Recording, changing and enqueueing command buffers.

use std::sync::Arc;

use clsan_cl::Handle;
use opencl_sys as cl;

use crate::base::{as_clsan, unchecked};
use crate::calls::{Action, Fence, Order};
use crate::ffi::command_buffer::updates::Update;
use crate::ffi::command_buffer::{
    CommandBuffer, Playback, Recorded, RecordedLaunch, Transfer, play,
};
use crate::ffi::next::Next;
use crate::ffi::parameters::{Status, Word};
use crate::ffi::proxy::Proxy;
use crate::launch::{Kernel, Queue, Shape, StandIn, hardened};
use crate::objects::Kind;

/// `CL_COMMAND_BUFFER_STATE_PENDING_KHR`, which later revisions have dropped.
const PENDING: u32 = 2;

fn buffer_of(next: &Next) -> Option<Arc<CommandBuffer>> {
    next.layer.objects.state(next.call.handle("command_buffer")?)
}

/// Forwards the call, and then has `follow` do the same to clsan's copy.
unsafe fn change(
    next: &Next,
    changes: &[(&str, u64)],
    follow: impl FnOnce(&CommandBuffer),
) -> Status {
    let status = next.forward_with(changes);
    if let Some(buffer) = buffer_of(next).filter(|_| status == cl::CL_SUCCESS)
        && next.layer.session.contained(|| follow(&buffer)).is_none()
    {
        buffer.give_up(format!("clsan failed in `{}`", next.call.function.name));
    }
    status
}

pub unsafe fn create(next: &Next) -> Handle {
    next.keep_with(next.forward(), Kind::CommandBuffer, || {
        Some(Arc::new(as_clsan(|| CommandBuffer::new(next.layer, next.call))?))
    })
}

/// For any command but a launch. `ordinary` is the call that does the same at once.
pub unsafe fn record(next: &Next, ordinary: &'static Proxy) -> Status {
    let is_barrier = ordinary.function().action == Action::Barrier;
    let copy = || Transfer::new(next.call, ordinary).map(|it| Recorded::Transfer(it.into()));
    change(next, &[], |buffer| {
        as_clsan(|| buffer.add(next.call, (!is_barrier).then(copy).transpose()))
    })
}

pub unsafe fn record_launch<'a>(
    next: &Next,
    kernel: Handle,
    shape: impl FnOnce() -> Shape<'a>,
) -> Status {
    let (api, objects) = (next.api, next.layer.objects);
    let stand_in = as_clsan(|| {
        let queue = next.call.handle("command_queue").unwrap_or(buffer_of(next)?.first_queue());
        StandIn::if_needed(
            api,
            objects,
            &*objects.state::<Kernel>(kernel)?,
            api.device_of(queue).ok()?,
        )
    });
    let recorded = stand_in.as_ref().map_or(kernel, StandIn::handle);
    change(next, &[("kernel", recorded.word())], |buffer| {
        buffer.stand_ins.lock().extend(stand_in);
        as_clsan(|| {
            let launch = RecordedLaunch::new(api, objects, kernel, shape());
            buffer.add(next.call, launch.map(|it| Some(Recorded::Launch(it.into()))));
        });
    })
}

pub unsafe fn finalize(next: &Next) -> Status {
    change(next, &[], CommandBuffer::finalize)
}

pub unsafe fn update<'a>(
    next: &Next,
    playback: &'static Playback,
    read: impl FnOnce() -> Option<Vec<&'a Update>>,
) -> Status {
    change(next, &[], |buffer| {
        let apply = |update: &Update| {
            let launch = buffer.mutable_launch(Handle::from_word(update.command.word()))?;
            launch.update(next.way, playback, update).ok()
        };
        if read().and_then(|updates| updates.into_iter().try_for_each(apply)).is_none() {
            buffer.give_up("clsan cannot follow an update of it".into());
        }
    })
}

/// The driver does not know that the buffer is running.
pub unsafe fn query(next: &Next, name: u32) -> Status {
    let status = next.forward();
    if status == cl::CL_SUCCESS
        && name == cl::CL_COMMAND_BUFFER_STATE_KHR
        && let Some((buffer, answer)) = buffer_of(next).zip(next.answer_place::<u32>())
    {
        match as_clsan(|| buffer.is_pending(next.call.function.name)) {
            true => answer.write_unaligned(PENDING),
            false => next.layer.launcher.logs.collect(),
        }
    }
    status
}

/// The driver may have a stand-in for the kernel.
pub unsafe fn query_command(next: &Next, command: Handle, name: u32) -> Status {
    let status = next.forward();
    if status == cl::CL_SUCCESS
        && name == cl::CL_MUTABLE_DISPATCH_KERNEL_KHR
        && let Some(answer) = next.answer_place::<Handle>()
    {
        let mut buffer = Handle::default();
        next.try_with::<Status>(&[
            ("param_name", cl::CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR.word()),
            ("param_value", (&raw mut buffer).word()),
            ("param_value_size_ret", 0),
        ]);
        let buffer = next.layer.objects.state::<CommandBuffer>(buffer);
        buffer
            .and_then(|it| it.mutable_launch(command))
            .inspect(|it| answer.write_unaligned(it.original));
    }
    status
}

pub unsafe fn enqueue(next: &Next, playback: &'static Playback) -> Status {
    let session = next.layer.session;
    if session.settings().hardens {
        let status = next.refuse(hardened::REFUSED);
        next.call.is_explained.set(true);
        hardened::report_refusal(
            session,
            "launch",
            unchecked("clsan cannot confine a command buffer"),
        );
        return status;
    }
    let Some(buffer) = buffer_of(next) else {
        return run_unchecked(next, None, "clsan did not see it being recorded");
    };
    if as_clsan(|| buffer.is_busy()) {
        return next.refuse(cl::CL_INVALID_OPERATION);
    }
    match as_clsan(|| buffer.performance(next.call)) {
        Err(reason) => run_unchecked(next, Some(&buffer), &reason),
        Ok(performance) if performance.commands.is_empty() => leave_to_driver(next, Some(&buffer)),
        Ok(performance) => {
            // After a panic the driver must not run the commands once more.
            next.made(cl::CL_OUT_OF_HOST_MEMORY);
            next.call.is_explained.set(true);
            play(next, playback, &buffer, &performance)
                .map_or_else(|error| error.0, |()| cl::CL_SUCCESS)
        }
    }
}

unsafe fn run_unchecked(next: &Next, buffer: Option<&CommandBuffer>, reason: &str) -> Status {
    let (session, launcher, status) =
        (next.layer.session, next.layer.launcher, leave_to_driver(next, buffer));
    if status == cl::CL_SUCCESS {
        launcher.count_launch();
        launcher.shadows.go_blind();
        launcher.editions.go_blind();
        session.settle_at_exit();
        session.report_repeatedly(&unchecked(format!("a command buffer is not checked: {reason}")));
    }
    status
}

/// The books get one command, of which only the place in the order is known.
unsafe fn leave_to_driver(next: &Next, buffer: Option<&CommandBuffer>) -> Status {
    let (call, layer) = (next.call, next.layer);
    layer.objects.expect_unseen(Kind::Event);
    let queue =
        call.handles(Kind::Queue).first().copied().or(buffer.map(CommandBuffer::first_queue));
    let Some(queue) = queue else { return next.forward() };
    let state = layer.objects.state::<Queue>(queue);
    state.as_ref().filter(|_| call.get("event") != Some(0)).inspect(|queue| queue.expect_wait());
    let status = next.forward();
    if status == cl::CL_SUCCESS {
        layer.order.inspect(|order| order.note_opaque(call, queue));
        let is_in_order = state.is_none_or(|queue| queue.is_in_order);
        let fence = Fence { follows_all: is_in_order, precedes_all: is_in_order };
        let order = Order { queue, waits: call.handles(Kind::Event) };
        layer.launcher.user_events.note_command(order, fence, call.new_event());
    }
    status
}
