//! Prints a snapshot.

use std::{fmt, panic::Location};

use super::{Group, Remaining, Snapshot};

const HEADINGS: [&str; 10] =
    ["count", "name", "owner", "started at", "waits on", "at", "clock", "left", "age", "state"];

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (now, peak) = (self.stats, self.peak);
        write!(f, "sequences {} (peak {}), ", now.sequences, peak.sequences)?;
        write!(
            f,
            "timers {}, timed waits {} (peak {}), ",
            self.timers.len(),
            now.waits,
            peak.waits
        )?;
        writeln!(f, "resumed {} (peak {})", now.resumed, peak.resumed)?;

        let mut rows = vec![HEADINGS.map(String::from)];
        rows.extend(self.groups().iter().map(cells));
        let widths: [usize; HEADINGS.len()] = std::array::from_fn(|column| {
            rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        });
        for [count, rest @ ..] in rows {
            let mut line = " ".repeat(widths[0] - count.len()) + &count;
            for (cell, width) in rest.iter().zip(&widths[1..]) {
                line.extend(["  ", cell, &" ".repeat(width - cell.chars().count())]);
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

fn cells(group: &Group) -> [String; HEADINGS.len()] {
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".into());
    let states = [
        (group.suspended, "suspended"),
        (group.paused, "paused"),
        (group.reversed, "reversed"),
        (group.stopped, "clock stopped"),
    ];
    let states = states.into_iter().filter_map(|(count, state)| match count {
        0 => None,
        _ if count == group.count => Some(state.to_owned()),
        _ => Some(format!("{count} {state}")),
    });
    [
        group.count.to_string(),
        printable(&group.name),
        or_dash(group.owner.map(|owner| format!("{owner:?}"))),
        file_and_line(group.started_at),
        group.wait.kind.to_string(),
        file_and_line(group.wait.location),
        or_dash(group.wait.clock.map(|clock| format!("{clock:?}"))),
        or_dash(group.wait.remaining.map(|left| left.to_string())),
        Remaining::Time(group.wait.age).to_string(),
        states.collect::<Vec<_>>().join(", "),
    ]
}

fn file_and_line(location: &Location<'_>) -> String {
    format!("{}:{}", location.file(), location.line())
}

/// A name must not be able to break a row or drive a terminal.
fn printable(name: &str) -> String {
    let escape = |c: char| match c {
        // These reverse the direction of the rest of the line.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => c.escape_unicode().to_string(),
        _ if c.is_control() || c.is_whitespace() => c.escape_debug().to_string(),
        _ => c.to_string(),
    };
    name.chars().map(escape).collect()
}
