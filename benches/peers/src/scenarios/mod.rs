//! One scenario for each table of `docs/performance.md`.
//!
//! To add one, write its `run` function, list it in [`ALL`], and put `<!-- name -->` and
//! `<!-- /name -->` on the page where its table belongs.

mod cliffs;
mod despawn;
mod every_frame;
mod idle;
mod jobs;
mod memory;
mod owners;
mod ratios;
mod scaling;
mod sweeps;
mod timers;
mod tweens;

use crate::options::Options;
use crate::table::Table;

pub const ALL: &[Scenario] = &[
    Scenario::new("ratios", ratios::run),
    Scenario::new("idle", idle::run),
    Scenario::new("every-frame", every_frame::run),
    Scenario::new("owners", owners::run),
    Scenario::new("timers", timers::run),
    Scenario::new("tweens", tweens::run),
    Scenario::new("sweeps", sweeps::run),
    Scenario::new("jobs", jobs::run),
    Scenario::new("memory", memory::run),
    Scenario::new("cliffs", cliffs::run),
    Scenario::new("despawn", despawn::run),
    Scenario::new("scaling", scaling::run),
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
    pub table: Table,
    /// In SVG.
    pub chart: String,
}

impl From<Table> for Report {
    fn from(table: Table) -> Self {
        Self { table, headline: None }
    }
}
