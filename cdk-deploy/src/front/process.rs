//! The front's process.
//!
//! If this process is killed, the engine must still finish its apply, so the front cannot be one of
//! our threads. A user of the library has no program of ours to run, so the front is a second copy
//! of the running program, which a hook takes over before `main`.

use std::io::{BufRead, BufReader};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cdk_engine::os;
use rustix::process::{Pid, Signal, kill_process_group};

use super::request::CONTROL_SOCKET;

/// Set in the environment of the copy that is to be the front.
const MARKER: &str = "CDKTF_BE_THE_FRONT";

/// How long the front may take to stop its providers.
const STOP_LIMIT: Duration = Duration::from_secs(5);

static HOOK_HAS_RUN: AtomicBool = AtomicBool::new(false);

// SAFETY: these sections list functions that the system calls before `main`, once the C library is
// ready. Ours takes no argument, and uses nothing that Rust's own start-up provides.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
static HOOK: extern "C" fn() = before_main;

extern "C" fn before_main() {
    if std::env::var_os(MARKER).is_some() {
        std::process::exit(i32::from(super::server::run().is_err()));
    }
    HOOK_HAS_RUN.store(true, Ordering::Relaxed);
}

/// A running front. It ends once this is dropped, or this process has died, and no engine needs it.
pub struct Process {
    child: Child,
    /// The private folder with its sockets.
    folder: PathBuf,
}

impl Process {
    pub fn start() -> Option<Self> {
        // Without the hook, the copy would run the user's `main` a second time.
        let program = own_program().filter(|_| HOOK_HAS_RUN.load(Ordering::Relaxed))?;
        let mut command = Command::new(program);
        command.arg0("cdktf-front").env(MARKER, "1");
        // It must not keep our own output open for whoever reads that.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        os::detach(&mut command);
        let mut process = Self { child: command.spawn().ok()?, folder: PathBuf::new() };
        let mut lines = BufReader::new(process.child.stdout.take()?).lines().map_while(Result::ok);
        process.folder = lines.find_map(|line| Some(line.strip_prefix(MARKER)?.into()))?;
        Some(process)
    }

    /// Tells the process that started this one where its sockets are.
    #[expect(clippy::print_stdout, reason = "only the process that started this one reads it")]
    pub fn announce(folder: &std::path::Path) {
        println!("\n{MARKER}{}", folder.display());
    }

    pub fn connect(&self) -> Option<UnixStream> {
        UnixStream::connect(self.folder.join(CONTROL_SOCKET)).ok()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let start = Instant::now();
        // It is never killed: after a panic here, an engine may still be using it.
        while matches!(self.child.try_wait(), Ok(None)) && start.elapsed() < STOP_LIMIT {
            std::thread::sleep(Duration::from_millis(1));
        }
        // If someone else killed it, its providers and its folder are still there.
        if self.child.try_wait().is_ok_and(|exit| exit.is_some_and(|exit| exit.code().is_none())) {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = std::fs::remove_dir_all(&self.folder);
        }
    }
}

/// The running program, if the hook is part of it and not of a library that it has loaded.
#[cfg(target_os = "linux")]
fn own_program() -> Option<PathBuf> {
    // This name stays right when a new build replaces the file.
    let program = PathBuf::from("/proc/self/exe");
    let (target, hook) = (program.read_link().ok()?, HOOK as usize);
    let holds_hook = |mapping: &&str| {
        let range = mapping.split(' ').next().and_then(|range| range.split_once('-'));
        let address = |text| usize::from_str_radix(text, 16).unwrap_or_default();
        range.is_some_and(|(start, end)| (address(start)..address(end)).contains(&hook))
    };
    let mappings = std::fs::read_to_string("/proc/self/maps").ok()?;
    mappings.lines().find(holds_hook)?.ends_with(target.to_str()?).then_some(program)
}

/// The running program, if the hook is part of it and not of a library that it has loaded.
#[cfg(not(target_os = "linux"))]
fn own_program() -> Option<PathBuf> {
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: `Dl_info` is plain pointers. After a success, its file name is a C string that lives
    // as long as our code is loaded.
    let image = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_known = libc::dladdr(HOOK as *const libc::c_void, &mut info) != 0;
        (is_known && !info.dli_fname.is_null()).then(|| std::ffi::CStr::from_ptr(info.dli_fname))?
    };
    let image = std::fs::canonicalize(std::ffi::OsStr::from_bytes(image.to_bytes())).ok()?;
    (image == std::env::current_exe().ok()?.canonicalize().ok()?).then_some(image)
}
