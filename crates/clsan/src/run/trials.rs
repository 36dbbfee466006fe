//! Compiles twins for the program's processes in workers of clsan's own, to see whether the compiler
//! survives them. A worker serves many requests if it can, since a compiler is slow to start.

use std::env;
use std::io::{self, BufReader};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use clsan_report::session::FOLDER_VARIABLE;
use clsan_report::session::socket::{read_line, write_line};
use clsan_report::session::trial::{Answer, Compiler, Request};
use parking_lot::Mutex;

use super::family::Family;
use crate::compiler::trial_worker;

const TIME_LIMIT: Duration = Duration::from_secs(600);
const IDLE_WORKERS: usize = 4;
/// PoCL reads its library of builtins before it finds that this does not link, and then caches nothing.
const WARM_UP: &str =
    "int missing(void);\nkernel void warm_up(global int *out) { *out = missing(); }\n";

/// It ends when this is dropped.
struct Worker {
    compiler: Compiler,
    requests: ChildStdin,
    answers: Receiver<Answer>,
}

struct Pool {
    family: Arc<Family>,
    idle: Mutex<Vec<Worker>>,
    /// For the next launch. It has been asked to warm up, and its answer has not been read.
    spare: Mutex<Option<Worker>>,
}

/// Goes on until clsan exits.
pub fn serve(listener: UnixListener, family: Arc<Family>) {
    let pool = Arc::new(Pool { family, idle: Mutex::default(), spare: Mutex::default() });
    thread::spawn(move || {
        for stream in listener.incoming().map_while(Result::ok) {
            let pool = pool.clone();
            // A process that gets no answer compiles the twin untried.
            let _ = thread::Builder::new().spawn(move || pool.answer(&stream));
        }
    });
}

impl Pool {
    fn answer(&self, stream: &UnixStream) -> io::Result<()> {
        let mut request: Request = read_line(&mut BufReader::new(stream))?;
        let mut answer = self.try_once(&request)?;
        // It may have been the kernel that crashed, on its made-up arguments.
        if answer == Answer::Crashed && request.launch.is_some() && request.may_start {
            request.may_start = false;
            answer = self.try_once(&request)?;
        }
        write_line(stream, &answer)
    }

    fn try_once(&self, request: &Request) -> io::Result<Answer> {
        // A launch ends its worker, or fixes the shape that the worker compiles for.
        let can_share = request.launch.is_none();
        let is_fit = |worker: &mut Worker| worker.compiler == request.compiler;
        let idle = match can_share {
            true => self.idle.lock().extract_if(.., is_fit).next(),
            false => self.swap_spare(request),
        };
        let mut worker = idle.map_or_else(|| self.start(request.compiler.clone()), Ok)?;
        write_line(&mut worker.requests, request)?;
        let answer = worker.outcome();
        if matches!(answer, Answer::Built(_) | Answer::Survived) && can_share {
            let mut idle = self.idle.lock();
            idle.insert(0, worker);
            idle.truncate(IDLE_WORKERS);
        }
        Ok(answer)
    }

    /// Starting takes PoCL longer than most twins do, so the next worker does that beside this one.
    fn swap_spare(&self, request: &Request) -> Option<Worker> {
        thread::available_parallelism().ok().filter(|cores| cores.get() > 1)?;
        let warm_up = Request {
            compiler: request.compiler.clone(),
            units: vec![(WARM_UP.into(), String::new())],
            link_options: String::new(),
            launch: None,
            may_start: false,
            wants_product: false,
        };
        let mut next = self.start(request.compiler.clone()).ok()?;
        write_line(&mut next.requests, &warm_up).ok()?;
        let spare = self.spare.lock().replace(next);
        spare.filter(|it| it.compiler == request.compiler && it.outcome() == Answer::Survived)
    }

    fn start(&self, compiler: Compiler) -> io::Result<Worker> {
        let mut command = Command::new(env::current_exe()?);
        command.arg(trial_worker::COMMAND).env_clear().envs(compiler.environment.iter().cloned());
        command.env_remove(FOLDER_VARIABLE).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = self.family.start_outsider(&mut command)?;
        let (requests, output) =
            child.stdin.take().zip(child.stdout.take()).expect("both are pipes");
        let ((sender, answers), mut output) = (mpsc::channel(), BufReader::new(output));
        thread::spawn(move || {
            while read_line(&mut output).is_ok_and(|answer| sender.send(answer).is_ok()) {}
        });
        Ok(Worker { compiler, requests, answers })
    }
}

impl Worker {
    /// A worker first says whether it has reached the device, so that only a compiler gets the blame.
    fn outcome(&self) -> Answer {
        if self.answers.recv_timeout(TIME_LIMIT) != Ok(Answer::Survived) {
            return Answer::NotTried;
        }
        self.answers.recv_timeout(TIME_LIMIT).unwrap_or_else(|error| match error {
            RecvTimeoutError::Timeout => Answer::Hung,
            RecvTimeoutError::Disconnected => Answer::Crashed,
        })
    }
}
