//! Counts the instructions of warm frames with callgrind, and optionally their cache misses.
//!
//! Unlike a time, a count is the same on a busy machine. The program runs itself under valgrind
//! once for each workload.

use std::error::Error;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::{env, fs};

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, Command};
use hecs_wait_peers::measure::Subject;
use hecs_wait_peers::support::contender::resumes_in;
use hecs_wait_peers::support::every_frame;
use hecs_wait_peers::support::sequences::{Owner, Sequences};
use hecs_wait_peers::support::workload::{Pattern, with_commas};
use hecs_wait_peers::table::{Table, figure};
use hecs_wait_peers::workloads::COMPARISONS;

/// The same caches on every machine: the second is the size of a core's own L2.
const CACHES: [&str; 4] =
    ["--cache-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=1048576,16,64"];

/// Frames are counted until this many units of work are done.
const UNITS: u64 = 50_000;

/// And for at least this long, so that work which comes only now and then is in the count.
const FRAMES: u32 = 60;

struct Workload {
    name: &'static str,
    unit: &'static str,
    /// Starts it with this many entities.
    start: Box<dyn Fn(usize) -> Box<dyn Subject>>,
}

/// This library's workloads, or else the baselines of those that have one.
fn workloads(baselines: bool) -> Vec<Workload> {
    let mut all = Vec::new();
    for it in COMPARISONS {
        let start = Box::new(if baselines { it.naive } else { it.ours });
        all.push(Workload { name: it.name, unit: it.unit, start });
    }
    if !baselines {
        let owned = |count| Pattern::Busy.of(count).warmed_up(Sequences::new(Owner::Entity));
        let start = Box::new(move |count| Box::new(owned(count)) as _);
        all.push(Workload { name: "owned", unit: "resume", start });
    }
    for it in every_frame::ALL {
        let scene = if baselines { it.by_hand } else { it.ours };
        let start = Box::new(move |count| Box::new(scene(count)) as _);
        all.push(Workload { name: it.name, unit: "entity a frame", start });
    }
    all
}

/// callgrind counts only inside this function, which it finds by name.
#[inline(never)]
fn counted_frames(subject: &mut dyn Subject) -> u64 {
    let (mut units, mut frames) = (0, 0);
    while units < UNITS || frames < FRAMES {
        frames += 1;
        units += resumes_in(|| subject.frame());
    }
    units
}

/// What callgrind saw in one workload.
struct Profile {
    text: String,
    units: f64,
}

impl Profile {
    fn record(name: &str, flags: &[&str], file: &Path) -> Result<Self, Box<dyn Error>> {
        let mut valgrind = process::Command::new("valgrind");
        valgrind.args(["--quiet", "--tool=callgrind", "--toggle-collect=*::counted_frames"]);
        valgrind.args(CACHES.iter().filter(|_| flags.contains(&"--cache")));
        // valgrind expands `%` in a file's name, so the folder is not made a part of it.
        valgrind.current_dir(file.parent().expect("it is in a folder"));
        valgrind
            .arg(format!("--callgrind-out-file={}", file.file_name().expect("a file").display()));
        valgrind.arg(env::current_exe()?).args([name, "--run"]);
        valgrind.args(flags);
        let output = valgrind.stderr(Stdio::piped()).output();
        let output = output.map_err(|error| format!("cannot run valgrind: {error}"))?;
        if !output.status.success() {
            eprint!("{}", String::from_utf8_lossy(&output.stderr));
            return Err(format!("{name} failed under valgrind").into());
        }
        let units = String::from_utf8(output.stdout)?.trim().parse()?;
        Ok(Self { text: fs::read_to_string(file)?, units })
    }

    fn header(&self, key: &str) -> impl Iterator<Item = &str> {
        self.text.lines().find_map(|line| line.strip_prefix(key)).unwrap_or("").split_whitespace()
    }

    /// The sum of these events for each unit of work, or NaN if they were not recorded.
    fn per_unit(&self, events: &[&str]) -> f64 {
        let totals = self.header("events:").zip(self.header("totals:"));
        let wanted = totals.filter(|(event, _)| events.contains(event));
        let counts = wanted.map(|(_, total)| total.parse::<f64>().expect("a count"));
        counts.reduce(|sum, count| sum + count).unwrap_or(f64::NAN) / self.units
    }
}

fn output_folder() -> std::io::Result<PathBuf> {
    let folder = env::current_exe()?.with_file_name("callgrind");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn main() -> Result<(), Box<dyn Error>> {
    let names = PossibleValuesParser::new(workloads(false).iter().map(|workload| workload.name));
    let flag = |name| Arg::new(name).long(name).action(ArgAction::SetTrue);
    let matches = Command::new("instructions")
        .about("Counts the instructions of warm frames with callgrind, at 5,000 entities.")
        .arg(Arg::new("WORKLOAD").num_args(1..).value_parser(names).help("Count only these"))
        .arg(flag("cache").help("Use 100,000 entities, and simulate the caches too"))
        .arg(flag("baselines").help("Count the naive and hand-written baselines instead"))
        .arg(flag("run").help("Run the frames without valgrind, and print the units of work done"))
        .get_matches();
    let baselines = matches.get_flag("baselines");
    let mut workloads = workloads(baselines);
    if let Some(wanted) = matches.get_many::<String>("WORKLOAD") {
        workloads.retain(|workload| wanted.clone().any(|name| name == workload.name));
    }
    let with_cache = matches.get_flag("cache");
    let count = if with_cache { 100_000 } else { 5_000 };

    if matches.get_flag("run") {
        for workload in workloads {
            println!("{}", counted_frames(black_box(&mut *(workload.start)(count))));
        }
        return Ok(());
    }
    if cfg!(debug_assertions) {
        return Err("add --release: the counts of a debug build mean nothing".into());
    }

    let folder = output_folder()?;
    let title = format!("At {}", with_commas(count));
    let mut table = Table::new([&title, "For each", "Instructions", "L1 misses", "L2 misses"]);
    let flags = [with_cache.then_some("--cache"), baselines.then_some("--baselines")];
    let flags: Vec<_> = flags.into_iter().flatten().collect();
    let suffix = if baselines { "-baseline" } else { "" };
    for Workload { name, unit, .. } in workloads {
        let file = folder.join(format!("{name}-{count}{suffix}.out"));
        let profile = Profile::record(name, &flags, &file)?;
        let counts = [&["Ir"][..], &["D1mr", "D1mw"], &["DLmr", "DLmw"]]
            .map(|events| figure(profile.per_unit(events)));
        table.push(name, [unit.into()].into_iter().chain(counts));
    }
    println!("{table}\nThe profiles for callgrind_annotate are in {}", folder.display());
    Ok(())
}
