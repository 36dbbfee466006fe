//! How a process asks clsan to try compiling a twin elsewhere, so that a compiler that crashes does
//! not take the application with it.

use std::ffi::OsString;
use std::io;
use std::os::unix::net::UnixListener;

use serde::{Deserialize, Serialize};

use super::Session;

const SOCKET: &str = "trials";

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub compiler: Compiler,
    /// The source and the options of each unit.
    pub units: Vec<(String, String)>,
    pub link_options: String,
    /// The first, for a driver that compiles for each shape of launch.
    pub launch: Option<Launch>,
    /// Whether that launch may be started, which is the quickest way to have it compiled.
    pub may_start: bool,
    pub wants_product: bool,
}

/// All that decides how a source is compiled, beside its options.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Compiler {
    pub device: String,
    pub driver_version: String,
    /// The driver's file, if that is known.
    pub library: Option<OsString>,
    /// The application's.
    pub environment: Vec<(OsString, OsString)>,
}

/// The offset, the global size and the local size. The first and the last may be empty.
pub type Shape = [Vec<u64>; 3];

#[derive(Clone, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: String,
    pub shape: Shape,
    /// The positions of such parameters.
    pub images: Vec<usize>,
    pub samplers: Vec<usize>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Product {
    #[serde(with = "hex")]
    pub binary: Vec<u8>,
    pub log: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    /// The compiler gave a program, and the request wanted that.
    Built(Product),
    /// The driver loaded the kernel's code, and started the launch.
    Started,
    /// The compiler gave a program or an error.
    Survived,
    Crashed,
    Hung,
    /// The device could not be reached.
    NotTried,
}

impl Session {
    pub fn listen_for_trials(&self) -> io::Result<UnixListener> {
        self.listen(SOCKET)
    }

    pub fn ask_for_trial(&self, request: &Request) -> io::Result<Answer> {
        self.ask(SOCKET, request)
    }
}
