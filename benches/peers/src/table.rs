//! Markdown tables that also line up in a terminal, and the figures in their cells.
//!
//! A figure that was not measured is NaN, and is shown as a dash.

use std::fmt;

use crate::support::workload::with_commas;

const ABSENT: &str = "-";

pub struct Table {
    /// The header, then the body.
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<const N: usize>(header: [&str; N]) -> Self {
        Self { rows: vec![header.map(String::from).into()] }
    }

    pub fn push(&mut self, label: impl ToString, cells: impl IntoIterator<Item = String>) {
        let row: Vec<_> = [label.to_string()].into_iter().chain(cells).collect();
        assert_eq!(row.len(), self.rows[0].len(), "a cell for each column");
        self.rows.push(row);
    }

    fn width(&self, column: usize) -> usize {
        let widths = self.rows.iter().map(|row| row[column].chars().count());
        widths.max().unwrap_or(0)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths: Vec<_> = (0..self.rows[0].len()).map(|i| self.width(i)).collect();
        for (index, row) in self.rows.iter().enumerate() {
            write!(f, "| {:<1$} |", row[0], widths[0])?;
            for (cell, &width) in row.iter().zip(&widths).skip(1) {
                write!(f, " {cell:>width$} |")?;
            }
            writeln!(f)?;
            if index == 0 {
                write!(f, "|-{}-|", "-".repeat(widths[0]))?;
                for &width in &widths[1..] {
                    write!(f, "-{}:|", "-".repeat(width))?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}

/// A figure to about three significant digits.
pub fn figure(value: f64) -> String {
    match value {
        100.0.. => with_commas(value.round() as usize),
        10.0.. => format!("{value:.1}"),
        1.0.. => format!("{value:.2}"),
        _ if value.is_nan() => ABSENT.into(),
        _ => format!("{value:.3}"),
    }
}

/// A ratio, such as `4.20×`.
pub fn times(ratio: f64) -> String {
    if ratio.is_nan() {
        return ABSENT.into();
    }
    format!("{}×", figure(ratio))
}
