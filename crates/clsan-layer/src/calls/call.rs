//! One call of the application's, as words with names and roles.

use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;

use clsan_cl::{Api, Handle};
use opencl_sys as cl;

use super::access::Access;
use super::function::{Action, Function, Role};
use crate::base::{Session, host_memory};
use crate::objects::{Flaw, Kind, Object, Objects, handle_from};

pub struct Call<'a> {
    /// Leads past all of clsan's hooks.
    pub api: Api,
    pub session: &'static Session,
    pub objects: &'static Objects,
    pub function: &'static Function,
    words: &'a [u64],
    /// The object of the first parameter, or of the second in a launch or a map.
    pub subject: Option<Arc<Object>>,
    pub bad_handle: Option<BadHandle>,
    pub(super) kernel: Option<Arc<dyn Any + Send + Sync>>,
    pub(super) is_recorded: Cell<bool>,
    /// clsan made it fail, and has said why.
    pub is_explained: Cell<bool>,
}

/// A handle among the arguments.
#[derive(Clone, Copy)]
pub struct Given {
    pub handle: Handle,
    pub kind: Kind,
    /// The index of the parameter, and of the item if that is an array.
    pub parameter: usize,
    pub item: Option<usize>,
}

pub struct BadHandle {
    pub given: Given,
    /// `None` if it is NULL.
    pub flaw: Option<Flaw>,
}

/// Of an image that is to be created.
pub struct ImageShape {
    /// A `cl_mem_object_type`.
    pub form: u32,
    /// The width, the height, and the depth or number of layers; 1 where the type has none.
    pub sizes: [u64; 3],
    /// Of rows and of slices; 0 if they follow from the sizes.
    pub pitches: [u64; 2],
}

/// Places for the outputs that clsan needs and the application did not ask for.
#[derive(Default)]
pub struct Outputs {
    status: Cell<cl::cl_int>,
    count: Cell<u32>,
}

impl Outputs {
    #[inline]
    pub fn fill_in(&self, function: &Function, words: &mut [u64]) {
        match (function.roles, words) {
            ([.., Role::Errcode], [.., last @ 0]) => {
                *last = self.status.as_ptr().expose_provenance() as u64
            }
            ([.., Role::NewHandles, _], [.., _array @ (1..), last @ 0]) => {
                *last = self.count.as_ptr().expose_provenance() as u64
            }
            _ => {}
        }
    }
}

impl<'a> Call<'a> {
    /// # Safety
    /// `words` must be the arguments of `function`, whose arrays are NULL or as long as they say.
    pub unsafe fn new(
        api: Api,
        session: &'static Session,
        objects: &'static Objects,
        function: &'static Function,
        words: &'a [u64],
    ) -> Self {
        let (subject, bad_handle, kernel, is_recorded, is_explained) = Default::default();
        Self {
            api,
            session,
            objects,
            function,
            words,
            subject,
            bad_handle,
            kernel,
            is_recorded,
            is_explained,
        }
    }

    pub fn words(&self) -> &'a [u64] {
        self.words
    }

    pub fn word(&self, index: usize) -> u64 {
        self.words[index]
    }

    pub fn index_of(&self, parameter: &str) -> Option<usize> {
        self.function.parameters.iter().position(|&name| name == parameter)
    }

    pub fn get(&self, parameter: &str) -> Option<u64> {
        Some(self.word(self.index_of(parameter)?))
    }

    /// The state of the kernel that it launches or sets an argument of.
    pub fn kernel<T: Any>(&self) -> Option<&T> {
        self.kernel.as_ref()?.downcast_ref()
    }

    pub fn accesses(&self) -> Vec<Access> {
        // SAFETY: by the promise made to `new`.
        unsafe { (self.function.accesses)(self.api, self.words) }
    }

    /// Its first array of such objects, which is empty if that is NULL.
    pub fn handles(&self, kind: Kind) -> &'a [Handle] {
        let Some(index) = self.position(Role::Handles(kind)).filter(|&at| self.word(at) != 0)
        else {
            return &[];
        };
        let start = std::ptr::with_exposed_provenance(self.word(index) as usize);
        // SAFETY: by the promise made to `new`.
        unsafe { std::slice::from_raw_parts(start, self.word(index - 1) as usize) }
    }

    /// Once it has succeeded: the event that the application asked for.
    pub fn new_event(&self) -> Option<Handle> {
        self.items(self.position(Role::NewEvent)?, 1).next()
    }

    fn returns_pointer(&self) -> bool {
        matches!(self.function.action, Action::Make(_) | Action::LookUp)
    }

    /// Once it has returned `result`.
    pub fn status(&self, result: u64) -> cl::cl_int {
        match self.function.roles {
            [others @ .., Role::Errcode] => {
                self.items(others.len(), 1).next().unwrap_or(cl::CL_SUCCESS)
            }
            _ if self.returns_pointer() => cl::CL_SUCCESS,
            _ => result as cl::cl_int,
        }
    }

    pub fn handle(&self, parameter: &str) -> Option<Handle> {
        self.get(parameter).map(handle_from).filter(|handle| !handle.is_null())
    }

    pub fn position(&self, role: Role) -> Option<usize> {
        self.function.roles.iter().position(|&given| given == role)
    }

    /// The first `count` items of the array that a parameter points to, or none if that is NULL.
    /// Use it only where the driver would read or write as many.
    pub fn items<T: Copy>(&self, index: usize, count: u64) -> impl Iterator<Item = T> + use<T> {
        let start = std::ptr::with_exposed_provenance::<T>(self.word(index) as usize);
        let count = if start.is_null() { 0 } else { count as usize };
        // SAFETY: by the promise made to `new`.
        (0..count).map(move |item| unsafe { start.add(item).read_unaligned() })
    }

    /// Likewise.
    pub fn bytes(&self, index: usize, count: u64) -> &'a [u8] {
        let start = std::ptr::with_exposed_provenance::<u8>(self.word(index) as usize);
        // SAFETY: by the promise made to `new`.
        if start.is_null() {
            &[]
        } else {
            unsafe { std::slice::from_raw_parts(start, count as usize) }
        }
    }

    /// For a refused call, whose pointers the driver may never have followed.
    pub fn sizes(&self, parameter: &str, count: usize) -> Option<Vec<u64>> {
        let sizes = host_memory::words(self.get(parameter)?, count)?;
        Some(sizes.into_iter().map(|size| size as u64).collect())
    }

    pub fn text(&self, parameter: &str) -> Option<String> {
        host_memory::text(self.get(parameter)?)
    }

    /// What the call returns when clsan refuses it.
    pub fn refused(&self, status: cl::cl_int) -> u64 {
        let Some(index) = self.position(Role::Errcode) else {
            return if self.returns_pointer() { 0 } else { status as u64 };
        };
        let place = std::ptr::with_exposed_provenance_mut::<cl::cl_int>(self.word(index) as usize);
        // SAFETY: by the promise made to `new`.
        unsafe { place.as_mut() }.into_iter().for_each(|place| *place = status);
        0
    }

    /// Visits the handles in order, NULL ones too, until `visit` gives something.
    #[inline]
    pub fn find_handle<T>(&self, mut visit: impl FnMut(Given) -> Option<T>) -> Option<T> {
        self.function.roles.iter().enumerate().find_map(|(parameter, &role)| {
            let mut visit = |handle, kind, item| visit(Given { handle, kind, parameter, item });
            match role {
                Role::Handle(kind) => visit(handle_from(self.word(parameter)), kind, None),
                // Unlike other arrays, a NULL one never stands for a default.
                Role::Handles(Kind::Event) if self.word(parameter) == 0 => {
                    (self.word(parameter - 1) > 0)
                        .then(|| visit(Handle::default(), Kind::Event, Some(0)))?
                }
                Role::Handles(kind) => (self.items(parameter, self.word(parameter - 1)))
                    .enumerate()
                    .find_map(|(item, handle)| visit(handle, kind, Some(item))),
                Role::ContextProperties => {
                    let pairs = self.items::<usize>(parameter, u64::MAX).step_by(2);
                    let mut names = pairs.take_while(|&name| name != 0);
                    let pair = names.position(|name| name == cl::CL_CONTEXT_PLATFORM as usize)?;
                    let handle = self.items(parameter, u64::MAX).nth(2 * pair + 1)?;
                    visit(handle, Kind::Platform, Some(2 * pair + 1))
                }
                Role::ImageDescription => visit(self.image_source()?, Kind::Memory, None),
                _ => None,
            }
        })
    }

    pub fn image_shape(&self) -> Option<ImageShape> {
        let Some(index) = self.position(Role::ImageDescription) else {
            let depth = self.get("image_depth");
            return Some(ImageShape {
                form: depth.map_or(cl::CL_MEM_OBJECT_IMAGE2D, |_| cl::CL_MEM_OBJECT_IMAGE3D),
                sizes: [self.get("image_width")?, self.get("image_height")?, depth.unwrap_or(1)],
                pitches: ["image_row_pitch", "image_slice_pitch"]
                    .map(|it| self.get(it).unwrap_or(0)),
            });
        };
        let it: cl::cl_image_desc = self.items(index, 1).next()?;
        let [height, depth] = match it.image_type {
            cl::CL_MEM_OBJECT_IMAGE1D_ARRAY => [1, it.image_array_size],
            cl::CL_MEM_OBJECT_IMAGE2D => [it.image_height, 1],
            cl::CL_MEM_OBJECT_IMAGE2D_ARRAY => [it.image_height, it.image_array_size],
            cl::CL_MEM_OBJECT_IMAGE3D => [it.image_height, it.image_depth],
            _ => [1, 1],
        };
        Some(ImageShape {
            form: it.image_type,
            sizes: [it.image_width, height, depth].map(|size| size as u64),
            pitches: [it.image_row_pitch, it.image_slice_pitch].map(|pitch| pitch as u64),
        })
    }

    /// The memory object that an image is to be made from.
    pub fn image_source(&self) -> Option<Handle> {
        let description: cl::cl_image_desc =
            self.items(self.position(Role::ImageDescription)?, 1).next()?;
        // Drivers ignore the field for other types, so hosts get away with leaving it unset.
        let may_have_one = matches!(
            description.image_type,
            cl::CL_MEM_OBJECT_IMAGE1D_BUFFER | cl::CL_MEM_OBJECT_IMAGE2D
        );
        Some(handle_from(description.buffer.addr() as u64))
            .filter(|source| may_have_one && !source.is_null())
    }

    /// Such as "`event_wait_list[2]`".
    pub fn name_of(&self, given: Given) -> String {
        let name = self.function.parameters[given.parameter];
        match (given.item, self.function.roles[given.parameter]) {
            (Some(item), _) => format!("`{name}[{item}]`"),
            (None, Role::ImageDescription) => format!("`{name}->buffer`"),
            (None, _) => format!("`{name}`"),
        }
    }
}
