//! One scenario for each table of `docs/performance.md`.
//!
//! To add one, write its `run` function, list it in [`ALL`], and put `<!-- name -->` and
//! `<!-- /name -->` on the page where its table belongs.

mod despawn;
mod entities;
mod every_frame;
mod executors;
mod idle;
mod jobs;
mod long_timers;
mod memory;
mod rayon;
mod slow_frames;

use hecs_wait_peers::table::Table;

use crate::options::Options;

pub const ALL: &[Scenario] = &[
    Scenario::new("entities", entities::run),
    Scenario::new("long-timers", long_timers::run),
    Scenario::new("executors", executors::run),
    Scenario::new("every-frame", every_frame::run),
    Scenario::new("idle", idle::run),
    Scenario::new("rayon", rayon::run),
    Scenario::new("jobs", jobs::run),
    Scenario::new("slow-frames", slow_frames::run),
    Scenario::new("despawn", despawn::run),
    Scenario::new("memory", memory::run),
];

pub struct Scenario {
    /// Selects it on the command line, and marks its table on the page.
    pub name: &'static str,
    pub run: fn(&Options) -> Report,
}

impl Scenario {
    const fn new(name: &'static str, run: fn(&Options) -> Report) -> Self {
        Self { name, run }
    }
}

pub struct Report {
    pub table: Table,
    pub headline: Option<Headline>,
}

/// What the README shows.
pub struct Headline {
    /// In Markdown.
    pub text: String,
    /// In SVG.
    pub chart: Option<String>,
}

impl From<Table> for Report {
    fn from(table: Table) -> Self {
        Self { table, headline: None }
    }
}
