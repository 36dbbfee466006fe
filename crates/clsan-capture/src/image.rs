//! The shape and format of an image.

use std::ops::Range;

use opencl_sys as cl;
use serde::{Deserialize, Serialize};

use crate::{Layout, Scalar};

/// Part of the file's format. Its types and order have the values of `cl.h`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    #[serde(rename = "type")]
    pub image_type: u32,
    pub channel_order: u32,
    pub channel_type: u32,
    pub texel_size: u64,
    /// As the `region` of `clEnqueueReadImage`: an array's layers take the first free axis.
    pub region: [u64; 3],
    /// Rows have gaps only in an image that was made from a buffer.
    pub row_pitch: u64,
}

impl Image {
    /// In bytes. Saturates.
    pub fn size(&self) -> u64 {
        self.row_pitch.saturating_mul(self.region[1]).saturating_mul(self.region[2])
    }

    pub fn row_size(&self) -> u64 {
        self.texel_size.saturating_mul(self.region[0])
    }

    /// The origin, region and bytes of each piece of an image without gaps, when whole rows are moved
    /// about `bytes` at a time.
    pub fn pieces(
        &self,
        bytes: u64,
    ) -> impl Iterator<Item = ([[u64; 3]; 2], Range<usize>)> + use<> {
        let ([width, height, depth], rows) = (self.region, (bytes / self.row_size()).max(1));
        let pitch = self.row_size();
        (0..depth).flat_map(move |z| {
            let starts = (0..height).step_by(rows as usize);
            starts.map(move |y| {
                let (start, rows) = ((z * height + y) * pitch, rows.min(height - y));
                ([[0, y, z], [width, rows, 1]], start as usize..(start + rows * pitch) as usize)
            })
        })
    }

    /// Whether its channels are fractions, which a device may round either way.
    pub fn is_normalized(&self) -> bool {
        let types = [cl::CL_SNORM_INT8, cl::CL_SNORM_INT16, cl::CL_UNORM_INT8, cl::CL_UNORM_INT16];
        types.contains(&self.channel_type)
    }

    /// Channels are in the order of memory. Packed ones are left as bytes.
    pub fn texel(&self) -> Layout {
        let scalar = match self.channel_type {
            cl::CL_SNORM_INT8 | cl::CL_SIGNED_INT8 => Scalar::Char,
            cl::CL_SNORM_INT16 | cl::CL_SIGNED_INT16 => Scalar::Short,
            cl::CL_UNORM_INT16 | cl::CL_UNSIGNED_INT16 => Scalar::UShort,
            cl::CL_SIGNED_INT32 => Scalar::Int,
            cl::CL_UNSIGNED_INT32 => Scalar::UInt,
            cl::CL_HALF_FLOAT => Scalar::Half,
            cl::CL_FLOAT => Scalar::Float,
            _ => Scalar::UChar,
        };
        let fits = self.texel_size.is_multiple_of(scalar.size());
        let scalar = if fits { scalar } else { Scalar::UChar };
        match self.texel_size / scalar.size() {
            1 => Layout::Scalar(scalar),
            length => Layout::Array { element: Layout::Scalar(scalar).into(), length },
        }
    }
}
