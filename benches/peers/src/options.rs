//! The command line: which scenarios, rows and contenders to measure.

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, Command};
use hecs_wait_peers::measure::{Entrant, Subject};
use hecs_wait_peers::table::Table;

use crate::scenarios;

pub struct Options {
    scenarios: Vec<String>,
    row: Option<String>,
    /// Whether to leave the peers out.
    alone: bool,
    pub write: bool,
}

impl Options {
    pub fn from_command_line() -> Self {
        let names = scenarios::ALL.iter().map(|scenario| scenario.name);
        let mut matches = Command::new("peers")
            .about(
                "Measures hecs-wait beside its peers, and prints the tables of docs/performance.md.",
            )
            .arg(
                Arg::new("SCENARIO")
                    .num_args(1..)
                    .value_parser(PossibleValuesParser::new(names))
                    .help("Run only these scenarios"),
            )
            .arg(
                Arg::new("row")
                    .long("row")
                    .value_name("TEXT")
                    .help("Measure only the rows whose label contains TEXT"),
            )
            .arg(
                Arg::new("alone")
                    .long("alone")
                    .action(ArgAction::SetTrue)
                    .help("Leave the peers out, as for a profile"),
            )
            .arg(
                Arg::new("write")
                    .long("write")
                    .action(ArgAction::SetTrue)
                    .conflicts_with_all(["row", "alone"])
                    .help("Rewrite the tables of the scenarios that were run"),
            )
            .get_matches();
        let scenarios = matches.remove_many("SCENARIO");
        Self {
            scenarios: scenarios.into_iter().flatten().collect(),
            row: matches.remove_one("row"),
            alone: matches.get_flag("alone"),
            write: matches.get_flag("write"),
        }
    }

    pub fn wants_scenario(&self, name: &str) -> bool {
        self.scenarios.is_empty() || self.scenarios.iter().any(|wanted| wanted == name)
    }

    pub fn wants_row(&self, label: &str) -> bool {
        self.row.as_ref().is_none_or(|text| label.contains(text))
    }

    /// Adds a row to `table`. `measure` runs only if the command line asks for this label.
    pub fn add_row<Cells: IntoIterator<Item = String>>(
        &self,
        table: &mut Table,
        label: impl ToString,
        measure: impl FnOnce() -> Cells,
    ) {
        if self.wants_row(&label.to_string()) {
            table.push(label, measure());
        }
    }

    /// An entrant that `--alone` leaves out.
    pub fn peer<S: Subject>(&self, build: impl FnOnce() -> S + Send + 'static) -> Entrant {
        if self.alone { Entrant::absent() } else { Entrant::on_own_thread(build) }
    }
}
