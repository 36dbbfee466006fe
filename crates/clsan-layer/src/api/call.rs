//! One call of the application's, as words with names and roles.

use std::cell::Cell;

use clsan_cl::{Api, Handle};
use opencl_sys as cl;

use super::host_memory;
use super::objects::Kind;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    Handle(Kind),
    /// An array, whose length is the parameter before it.
    Handles(Kind),
    NewEvent,
    /// An array to fill, between its length and a place for the number that there are.
    NewHandles,
    Errcode,
    /// It may name a platform.
    ContextProperties,
    /// It may name a memory object.
    ImageDescription,
    /// It may be handed such an object before the call returns that, or after its last release.
    Callback(Kind),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    /// A refusal is an answer too.
    Ask,
    Do,
    Make(Kind),
    MakeSeveral(Kind),
    ListDevices,
    LookUp,
    Retain,
    Release,
    Free,
    SetArgument,
    SetPointer,
    Launch,
    Transfer,
    Map,
    Unmap,
}

pub struct Function {
    pub name: &'static str,
    pub parameters: &'static [&'static str],
    pub roles: &'static [Role],
    pub action: Action,
}

pub struct Call<'a> {
    /// Leads past all of clsan's hooks.
    pub api: Api,
    pub function: &'static Function,
    words: &'a [Cell<u64>],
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

/// Of an image that is to be created.
pub struct ImageShape {
    /// A `cl_mem_object_type`.
    pub form: u32,
    /// The width, the height, and the depth or number of layers; 1 where the type has none.
    pub sizes: [u64; 3],
    /// Of rows and of slices; 0 if they follow from the sizes.
    pub pitches: [u64; 2],
}

pub fn handle_from(word: u64) -> Handle {
    // SAFETY: these are keys. One reaches the driver only once it has been vetted.
    unsafe { Handle::new(std::ptr::with_exposed_provenance(word as usize)) }
}

impl<'a> Call<'a> {
    /// # Safety
    /// `words` must be the arguments of `function`, whose arrays are NULL or as long as they say.
    pub unsafe fn new(api: Api, function: &'static Function, words: &'a [Cell<u64>]) -> Self {
        Self { api, function, words }
    }

    pub fn word(&self, index: usize) -> u64 {
        self.words[index].get()
    }

    pub fn get(&self, parameter: &str) -> Option<u64> {
        Some(self.word(self.function.parameters.iter().position(|&name| name == parameter)?))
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

    /// For a refused call, whose pointers the driver may never have followed.
    pub fn sizes(&self, parameter: &str, count: usize) -> Option<Vec<u64>> {
        let sizes = host_memory::words(self.get(parameter)?, count)?;
        Some(sizes.into_iter().map(|size| size as u64).collect())
    }

    pub fn text(&self, parameter: &str) -> Option<String> {
        host_memory::text(self.get(parameter)?)
    }

    /// Has the driver write an output to `place`, if the application did not ask for it.
    pub fn insist_on<T>(&self, index: usize, place: &Cell<T>) {
        if self.word(index) == 0 {
            self.words[index].set(place.as_ptr().expose_provenance() as u64);
        }
    }

    /// What the call returns when clsan refuses it.
    pub fn refused(&self, status: cl::cl_int) -> u64 {
        let Some(index) = self.position(Role::Errcode) else {
            let gives_pointer = matches!(self.function.action, Action::Make(_) | Action::LookUp);
            return if gives_pointer { 0 } else { status as u64 };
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
