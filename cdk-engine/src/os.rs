//! Everything that differs between Unix and Windows.

pub use imp::*;

#[cfg(unix)]
mod imp {
    use std::fs::{self, Permissions};
    use std::io;
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::{Child, Command};

    use rustix::process::{Pid, Signal, kill_process, setsid};

    /// The command that runs `line` in the system's shell.
    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", line]);
        command
    }

    /// Keeps the terminal's Ctrl-C from the child. In a mere process group, a provisioner that
    /// prompts on the terminal would be suspended for ever; in a session of its own, it fails and
    /// says why.
    pub fn detach(command: &mut Command) {
        // SAFETY: `setsid` is one system call, which is async-signal-safe, and its error allocates
        // nothing.
        unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
    }

    /// Asks a detached child to stop. Only the child is told: a wrapper script that forwards
    /// signals would otherwise deliver a second one.
    pub fn interrupt(child: &Child) {
        // This fails only if the child has ended.
        let _ = kill_process(Pid::from_child(child), Signal::INT);
    }

    /// Makes `link` lead to the file or folder `target`.
    pub fn link(target: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, link)
    }

    /// Closes a folder to everyone but its owner.
    pub fn make_private(folder: &Path) -> io::Result<()> {
        fs::set_permissions(folder, Permissions::from_mode(0o700))
    }
}

#[cfg(windows)]
mod imp {
    use std::io;
    use std::os::windows::process::CommandExt;
    use std::path::Path;
    use std::process::{Child, Command};

    use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, GenerateConsoleCtrlEvent};
    use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;

    /// The command that runs `line` in the system's shell.
    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("cmd");
        command.args(["/S", "/C"]).raw_arg(format!("\"{line}\""));
        command
    }

    /// Keeps the console's Ctrl-C from the child.
    pub fn detach(command: &mut Command) {
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
    }

    /// Asks a detached child to stop. Go programs take Ctrl-Break for an interrupt.
    pub fn interrupt(child: &Child) {
        // SAFETY: the function takes two integers, and fails harmlessly if the group has ended.
        unsafe { GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, child.id()) };
    }

    /// Makes `link` lead to the file or folder `target`.
    pub fn link(target: &Path, link: &Path) -> io::Result<()> {
        // Symbolic links need a privilege, and these two kinds do not.
        if target.is_dir() {
            junction::create(target, link)
        } else {
            std::fs::hard_link(target, link)
        }
    }

    /// Closes a folder to everyone but its owner.
    pub fn make_private(folder: &Path) -> io::Result<()> {
        let mut icacls = Command::new("icacls");
        // S-1-3-4 stands for the owner.
        let output = icacls
            .arg(folder)
            .args(["/inheritance:r", "/grant:r", "*S-1-3-4:(OI)(CI)F"])
            .output()?;
        if output.status.success() {
            Ok(())
        } else {
            Err(io::Error::other(String::from_utf8_lossy(&output.stderr)))
        }
    }
}
