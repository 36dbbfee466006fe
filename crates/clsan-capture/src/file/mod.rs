//! The capture file: a ZIP archive with a JSON manifest, which is also one of NumPy's `.npz` files.

mod npy;
mod read;
mod write;

pub use read::OpenError;
pub use write::Packing;

pub const EXTENSION: &str = "clcap";
/// Goes up only when an older clsan would misread a file. Every earlier version must still open.
pub const VERSION: u64 = 1;
/// The bytes of one launch's memory, unless the user allows more.
pub const DEFAULT_LIMIT: u64 = 2 << 30;

const FORMAT: &str = "clsan-capture";
const MANIFEST: &str = "capture.json";
