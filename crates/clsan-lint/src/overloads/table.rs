//! The overloads of the builtins (OpenCL C 3.0, section 6.15).
//!
//! A row gives names, element types, lane counts, and forms divided by `|`. In a form, `T` is an
//! element type with a lane count, `s` the element alone, `S` and `U` the signed and unsigned
//! integers of the same shape, and `N` and `M` are lane counts. `*` makes a pointer to any memory
//! that can be written, `&` one to any that can be read, and `@` a volatile one to shared memory.

use clsan_lang::Scalar::{
    self, Char, Double, Float, Half, Int, Long, Short, UChar, UInt, ULong, UShort,
};
use clsan_lang::builtins::{self, Effect, VectorAccess};

pub struct Family {
    pub elements: &'static [Scalar],
    pub lanes: Vec<u8>,
    pub forms: String,
}

type Row = (&'static str, &'static [Scalar], &'static [u8], &'static str);

const ALL: &[Scalar] = &Scalar::VECTOR_ELEMENTS;
const FLOATS: &[Scalar] = &[Half, Float, Double];
const INTEGERS: &[Scalar] = &[Char, UChar, Short, UShort, Int, UInt, Long, ULong];
const WORDS: &[Scalar] = &[Int, UInt];
const WIDE: &[Scalar] = &[Int, UInt, Long, ULong];
const ONCE: &[Scalar] = &[Float];

const ANY: &[u8] = &[1, 2, 3, 4, 8, 16];
const SHORT: &[u8] = &[1, 2, 3, 4];
const ONE: &[u8] = &[1];

#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("get_global_id get_local_id get_group_id get_global_size get_local_size get_num_groups \
      get_global_offset get_enqueued_local_size barrier mem_fence read_mem_fence write_mem_fence",
      ONCE, ONE, "uint"),
    ("acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erfc erf exp exp2 \
      exp10 expm1 fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan \
      tanh tanpi tgamma trunc degrees radians sign ilogb isfinite isinf isnan isnormal signbit",
      FLOATS, ANY, "T"),
    ("atan2 atan2pi copysign fdim fmod hypot maxmag minmag nextafter pow powr remainder isequal \
      isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered isunordered",
      FLOATS, ANY, "T,T"),
    ("half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_recip half_rsqrt half_sin \
      half_sqrt half_tan native_cos native_exp native_exp2 native_exp10 native_log native_log2 \
      native_log10 native_recip native_rsqrt native_sin native_sqrt native_tan", ONCE, ANY, "T"),
    ("half_divide half_powr native_divide native_powr", ONCE, ANY, "T,T"),
    ("fmax fmin", FLOATS, ANY, "T,T|T,s"),
    ("fma mad", FLOATS, ANY, "T,T,T"),
    ("mix", FLOATS, ANY, "T,T,T|T,T,s"),
    ("step", FLOATS, ANY, "T,T|s,T"),
    ("smoothstep", FLOATS, ANY, "T,T,T|s,s,T"),
    ("ldexp", FLOATS, ANY, "T,intN|T,int"),
    ("pown rootn", FLOATS, ANY, "T,intN"),
    ("nan", FLOATS, ANY, "U"),
    ("fract modf sincos", FLOATS, ANY, "T,*T"),
    ("frexp lgamma_r", FLOATS, ANY, "T,*intN"),
    ("remquo", FLOATS, ANY, "T,T,*intN"),
    ("length normalize", FLOATS, SHORT, "T"),
    ("dot distance", FLOATS, SHORT, "T,T"),
    ("cross", FLOATS, &[3, 4], "T,T"),
    ("fast_length fast_normalize", ONCE, SHORT, "T"),
    ("fast_distance", ONCE, SHORT, "T,T"),
    ("abs clz ctz popcount", INTEGERS, ANY, "T"),
    ("abs_diff add_sat sub_sat hadd rhadd mul_hi rotate", INTEGERS, ANY, "T,T"),
    ("mad_hi mad_sat", INTEGERS, ANY, "T,T,T"),
    ("mul24", WORDS, ANY, "T,T"),
    ("mad24", WORDS, ANY, "T,T,T"),
    ("upsample", &[Char, UChar, Short, UShort, Int, UInt], ANY, "T,U"),
    ("max min", ALL, ANY, "T,T|T,s"),
    ("clamp", ALL, ANY, "T,T,T|T,s,s"),
    ("any all", &[Char, Short, Int, Long], ANY, "T"),
    ("bitselect", ALL, ANY, "T,T,T"),
    ("select", ALL, ANY, "T,T,S|T,T,U"),
    ("shuffle", ALL, &[2, 4, 8, 16], "T,M"),
    ("shuffle2", ALL, &[2, 4, 8, 16], "T,T,M"),
    ("atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor", WORDS, ONE, "@T,T"),
    ("atomic_xchg", &[Int, UInt, Float], ONE, "@T,T"),
    ("atomic_inc atomic_dec", WORDS, ONE, "@T"),
    ("atomic_cmpxchg", WORDS, ONE, "@T,T,T"),
    ("atom_add atom_sub atom_min atom_max atom_and atom_or atom_xor atom_xchg", WIDE, ONE, "@T,T"),
    ("atom_inc atom_dec", WIDE, ONE, "@T"),
    ("atom_cmpxchg", WIDE, ONE, "@T,T,T"),
    ("async_work_group_copy", ALL, ANY, "local T,global const T,size_t,event_t|global T,local const T,size_t,event_t"),
    ("async_work_group_strided_copy", ALL, ANY,
      "local T,global const T,size_t,size_t,event_t|global T,local const T,size_t,size_t,event_t"),
    ("wait_group_events", ONCE, ONE, "int,event_t *"),
    ("prefetch", ALL, ANY, "global const T,size_t"),
    ("printf", ONCE, ONE, "constant const char"),
    ("work_group_all work_group_any sub_group_all sub_group_any", ONCE, ONE, "int"),
    ("work_group_reduce_add work_group_reduce_min work_group_reduce_max work_group_scan_inclusive_add \
      work_group_scan_inclusive_min work_group_scan_inclusive_max work_group_scan_exclusive_add \
      work_group_scan_exclusive_min work_group_scan_exclusive_max",
      &[Int, UInt, Long, ULong, Half, Float, Double], ONE, "T"),
];

/// The types of images that can be read and written texel by texel, each with its coordinates.
#[rustfmt::skip]
const IMAGES: [(&str, &str); 8] = [
    ("image1d_t", ""), ("image1d_buffer_t", ""), ("image1d_array_t", "2"), ("image2d_t", "2"),
    ("image2d_array_t", "4"), ("image3d_t", "4"), ("image2d_depth_t", "2"), ("image2d_array_depth_t", "4"),
];

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    let listed = ROWS.iter().flat_map(|row| row.0.split_whitespace());
    listed.chain([
        "read_imagef",
        "write_imagef",
        "get_image_width",
        "get_image_height",
        "get_work_dim",
    ])
}

/// `None` for a builtin whose arguments are only counted.
pub fn family(name: &str) -> Option<Family> {
    if let Some(&(_, elements, lanes, forms)) =
        ROWS.iter().find(|row| row.0.split_whitespace().any(|own| own == name))
    {
        return Some(Family { elements, lanes: lanes.into(), forms: forms.into() });
    }
    let (elements, lanes, forms) = match builtins::function(name)?.effect {
        Effect::VectorLoad(VectorAccess { converts_half: true, .. }) => {
            (ONCE, 1, "size_t,&half".into())
        }
        Effect::VectorLoad(_) => (ALL, 1, "size_t,&s".into()),
        Effect::VectorStore(VectorAccess { converts_half: true, lanes, .. }) => {
            (&[Float, Double][..], lanes, "T,size_t,*half".into())
        }
        Effect::VectorStore(VectorAccess { lanes, .. }) => (ALL, lanes, "T,size_t,*s".into()),
        Effect::ReadImage => (ONCE, 1, image_reads(name)),
        Effect::WriteImage => (ONCE, 1, image_writes(name)),
        _ if let Some(query) = name.strip_prefix("get_image_") => (ONCE, 1, image_queries(query)?),
        _ => (
            ALL,
            builtins::numeric(name.strip_prefix("convert_")?.split('_').next()?)?.1,
            "T".into(),
        ),
    };
    Some(Family { elements, lanes: vec![lanes], forms })
}

fn images_for(name: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    IMAGES.into_iter().filter(|(image, _)| name.ends_with('f') || !image.contains("depth"))
}

fn image_reads(name: &str) -> String {
    let forms = images_for(name).map(|(image, lanes)| {
        let plain = format!("read_only {image},int{lanes}|read_write {image},int{lanes}");
        let sampled = format!("read_only {image},sampler_t");
        match image {
            "image1d_buffer_t" => plain,
            _ => format!("{plain}|{sampled},int{lanes}|{sampled},float{lanes}"),
        }
    });
    forms.collect::<Vec<_>>().join("|")
}

fn image_writes(name: &str) -> String {
    let texel = match name.trim_start_matches("write_image") {
        "i" => "int4",
        "ui" => "uint4",
        "h" => "half4",
        _ => "float4",
    };
    let forms = images_for(name).map(|(image, lanes)| {
        let texel = if image.contains("depth") { "float" } else { texel };
        format!("write_only {image},int{lanes},{texel}|read_write {image},int{lanes},{texel}")
    });
    forms.collect::<Vec<_>>().join("|")
}

fn image_queries(query: &str) -> Option<String> {
    let part = match query {
        "width" | "channel_data_type" | "channel_order" => "",
        "height" | "dim" => "2d|3d",
        "depth" => "3d",
        "array_size" => "array",
        _ => return None,
    };
    let images =
        IMAGES.iter().filter(|(image, _)| part.split('|').any(|part| image.contains(part)));
    let forms =
        images.map(|(image, _)| format!("read_only {image}|write_only {image}|read_write {image}"));
    Some(forms.collect::<Vec<_>>().join("|"))
}
