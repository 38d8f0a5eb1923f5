//! Running a command and timing it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// A step is repeated this often, or until [`TIME_FOR_REPEATS`] has passed.
const MAX_RUNS: usize = 9;
const TIME_FOR_REPEATS: Duration = Duration::from_secs(5);

/// What one run took.
#[derive(Clone, Copy)]
pub struct Sample {
    pub seconds: f64,
    /// The peak resident memory of the largest process or, in a contest, of all together.
    pub bytes: u64,
    /// Whether it was cut short, which makes both figures lower bounds.
    pub stopped: bool,
}

/// A command in a folder.
#[derive(Clone)]
pub struct Job {
    folder: PathBuf,
    words: Vec<String>,
    variables: Vec<(String, String)>,
    limit: Option<Duration>,
}

/// Repeats `run`, and returns the sample with the median time.
pub fn median(mut run: impl FnMut() -> Result<Sample>) -> Result<Sample> {
    let (start, mut samples) = (Instant::now(), vec![run()?]);
    while samples.len() < MAX_RUNS && start.elapsed() < TIME_FOR_REPEATS && !samples[0].stopped {
        samples.push(run()?);
    }
    Ok(median_of(samples))
}

pub fn median_of(mut samples: Vec<Sample>) -> Sample {
    samples.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    samples[samples.len() / 2]
}

impl Job {
    /// `line` is split at spaces.
    pub fn new(folder: impl Into<PathBuf>, line: &str) -> Self {
        let words = line.split(' ').map(Into::into).collect();
        Self { folder: folder.into(), words, variables: Vec::new(), limit: None }
    }

    pub fn program(folder: &Path, program: &Path) -> Self {
        Self { words: vec![program.display().to_string()], ..Self::new(folder, "") }
    }

    /// Makes the words the arguments of `program`.
    pub fn run_by(mut self, program: &Path) -> Self {
        self.words.insert(0, program.display().to_string());
        self
    }

    pub fn arg(mut self, word: impl ToString) -> Self {
        self.words.push(word.to_string());
        self
    }

    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.push((name.into(), value.to_string()));
        self
    }

    /// Given a time, stops the command after it, or once it holds three quarters of the machine's
    /// memory.
    pub fn with_time_limit(self, seconds: Option<f64>) -> Self {
        Self { limit: seconds.map(|seconds| Duration::from_secs_f64(seconds.ceil())), ..self }
    }

    /// Runs the command, which must succeed unless it is stopped.
    pub fn time(&self) -> Result<Sample> {
        self.time_with(|root, ended| enforce_limits(root, self.limit?, ended))
    }

    /// Runs the command, and returns the most memory that its processes held at one time. Looking
    /// slows them, so this run is not timed.
    pub fn total_memory(&self) -> Result<u64> {
        let (mut system, mut peak) = (System::new(), 0);
        self.time_with(|root, ended| {
            while ended.recv_timeout(Duration::from_millis(10)) == Err(RecvTimeoutError::Timeout) {
                let processes = descendants(&mut system, root);
                peak =
                    processes.iter().map(|it| proportional_memory(it.pid())).sum::<u64>().max(peak);
            }
            None
        })?;
        ensure!(peak > 0, "this system does not say how much memory processes hold");
        Ok(peak)
    }

    /// `watch` runs meanwhile, until its channel closes. It returns a sample if it stops the
    /// command.
    fn time_with(
        &self,
        watch: impl FnOnce(Pid, &Receiver<()>) -> Option<Sample> + Send,
    ) -> Result<Sample> {
        // A child of this process would count this process's memory as its own; one of GNU time
        // does not.
        let mut command = Command::new("time");
        command.args(["--format=%M", "--output=.peak"]).args(&self.words).current_dir(&self.folder);
        let log = File::create(self.folder.join(".log"))?;
        command
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log);

        let start = Instant::now();
        let mut child =
            command.spawn().context("cannot start GNU time; run this with scripts/bench.sh")?;
        let (root, (running, ended)) = (Pid::from_u32(child.id()), mpsc::channel());
        let (status, seconds, stopped) = std::thread::scope(|scope| {
            let watcher = scope.spawn(move || watch(root, &ended));
            let (status, seconds) = (child.wait(), start.elapsed().as_secs_f64());
            drop(running);
            (status, seconds, watcher.join().expect("the watcher does not panic"))
        });
        let status = status?;
        if let Some(stopped) = stopped {
            return Ok(stopped);
        }
        let (line, folder) = (self.words.join(" "), self.folder.display());
        ensure!(status.success(), "`{line}` failed in {folder}:\n{}", self.printed()?);
        let kibibytes: u64 = fs::read_to_string(self.folder.join(".peak"))?.trim().parse()?;
        Ok(Sample { seconds, bytes: kibibytes << 10, stopped: false })
    }

    /// All that the last command in the folder printed.
    pub fn printed(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(self.folder.join(".log"))?).into_owned())
    }
}

/// Watches the processes under `root` until `ended` closes. If they pass the limit of time or
/// memory, it kills them and returns what they had used.
fn enforce_limits(root: Pid, limit: Duration, ended: &Receiver<()>) -> Option<Sample> {
    let (start, mut system, mut bytes) = (Instant::now(), System::new(), 0);
    system.refresh_memory();
    let most_bytes = system.total_memory() / 4 * 3;
    while ended.recv_timeout(Duration::from_millis(500)) == Err(RecvTimeoutError::Timeout) {
        let ours = descendants(&mut system, root);
        bytes = ours.iter().map(|process| process.memory()).fold(bytes, u64::max);
        let elapsed = start.elapsed();
        if elapsed > limit || bytes > most_bytes {
            for process in ours {
                process.kill();
            }
            return Some(Sample {
                seconds: elapsed.min(limit).as_secs_f64(),
                bytes,
                stopped: true,
            });
        }
    }
    None
}

fn descendants(system: &mut System, root: Pid) -> Vec<&Process> {
    let wanted = ProcessRefreshKind::nothing().with_memory().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let system = &*system;
    let is_ours = |process: &&Process| {
        std::iter::successors(process.parent(), |pid| system.process(*pid)?.parent())
            .any(|pid| pid == root)
    };
    system.processes().values().filter(is_ours).collect()
}

/// Resident memory in which a page that several processes share is divided among them.
fn proportional_memory(pid: Pid) -> u64 {
    let text = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap_or_default();
    let kibibytes = |line: &str| line.strip_prefix("Pss:")?.split_whitespace().next()?.parse().ok();
    text.lines().find_map(kibibytes).unwrap_or(0_u64) << 10
}
