//! The inspector's table, and a graph of what each update cost.

use std::{cmp::Reverse, collections::VecDeque, time::Duration};

use hecs_wait::{Clock, Stats, inspect::Group};
use macroquad::prelude::*;

use super::{AMBER, CYAN, MUTED, NIGHT, TRACK, WINDOW};
use crate::App;

/// A snapshot visits every wait, and a table that changed each frame could not be read.
const REFRESH: Duration = Duration::from_millis(250);
const GRAPH: Rect = Rect::new(0.0, 130.0, 528.0, 110.0);
const GRAPH_FRAMES: usize = 176;
const TABLE_ROWS: usize = 23;

#[derive(Default)]
pub struct Overlay {
    pub is_visible: bool,
    update_micros: VecDeque<f32>,
    median_micros: f32,
    groups: Vec<Group>,
    fight: Stats,
    effects: Stats,
    next_refresh: Duration,
}

impl Overlay {
    pub fn visible() -> Self {
        Self { is_visible: true, ..Self::default() }
    }

    pub fn record(&mut self, cost: Duration, app: &App) {
        self.update_micros.push_front(cost.as_secs_f32() * 1e6);
        self.update_micros.truncate(GRAPH_FRAMES);

        let (fight, effects) = (&app.fight.game.commands, &app.effects.stage.commands);
        let now = effects.elapsed(Clock::Real);
        if self.is_visible && now >= self.next_refresh {
            self.next_refresh = now + REFRESH;
            (self.fight, self.effects) = (fight.stats(), effects.stats());
            self.groups = [fight.inspect().groups(), effects.inspect().groups()].concat();
            self.groups.sort_by_key(|group| Reverse(group.count));
            let mut sorted = Vec::from(self.update_micros.clone());
            sorted.sort_by(f32::total_cmp);
            self.median_micros = sorted[sorted.len() / 2];
        }
    }

    pub fn draw(&self) {
        for (x, label, fight, effects) in [
            (0.0, "timed waits", self.fight.waits, self.effects.waits),
            (180.0, "sequences", self.fight.sequences, self.effects.sequences),
            (360.0, "resumed in a tick", self.fight.resumed, self.effects.resumed),
        ] {
            draw_text(label, x, 26.0, 16.0, MUTED);
            draw_text((fight + effects).to_string(), x, 62.0, 48.0, WHITE);
            draw_text(format!("{fight} in the fight"), x, 82.0, 16.0, MUTED);
        }
        self.draw_graph();
        self.draw_table();
    }

    fn draw_graph(&self) {
        // Follows the median, so that one hitch does not flatten the rest.
        let ceiling = (self.median_micros * 3.0 / 250.0).ceil().max(1.0) * 250.0;
        let title = format!("ticks, systems and checkpoint: median {:.0} us", self.median_micros);
        draw_text(&title, 0.0, GRAPH.y - 10.0, 16.0, WHITE);
        draw_rectangle(GRAPH.x, GRAPH.y, GRAPH.w, GRAPH.h, NIGHT);
        let step = GRAPH.w / GRAPH_FRAMES as f32;
        for (age, &micros) in self.update_micros.iter().enumerate() {
            let x = GRAPH.right() - step * (age + 1) as f32;
            let height = GRAPH.h * (micros / ceiling).min(1.0);
            let color = if micros > ceiling { MUTED } else { CYAN };
            draw_rectangle(x, GRAPH.bottom() - height, step - 1.0, height, color);
        }
        draw_text(
            format!("top {ceiling:>4} us"),
            GRAPH.right() - 78.0,
            GRAPH.y - 10.0,
            16.0,
            MUTED,
        );
    }

    fn draw_table(&self) {
        let top = GRAPH.bottom() + 34.0;
        draw_text("inspect().groups()", 0.0, top, 16.0, WHITE);
        draw_text("amber: clock stopped", GRAPH.right() - 140.0, top, 16.0, AMBER);
        let headings = ["count", "name", "waits on", "at", "clock", "left"];
        draw_text(row(headings), 0.0, top + 24.0, 16.0, MUTED);
        draw_rectangle(0.0, top + 30.0, GRAPH.w, 1.0, TRACK);
        for (line, group) in self.groups.iter().take(TABLE_ROWS).enumerate() {
            let color = if group.stopped > 0 { AMBER } else { WHITE };
            draw_text(describe(group), 0.0, top + 47.0 + 17.0 * line as f32, 16.0, color);
        }
        if self.groups.len() > TABLE_ROWS {
            let more = format!("and {} more", self.groups.len() - TABLE_ROWS);
            draw_text(&more, 49.0, WINDOW.y - 10.0, 16.0, MUTED);
        }
    }
}

fn describe(Group { count, name, wait, .. }: &Group) -> String {
    let file = wait.location.file().rsplit(['/', '\\']).next().unwrap_or_default();
    row([
        &count.to_string(),
        name.rsplit("::").next().unwrap_or_default(),
        &wait.kind.to_string(),
        &format!("{file}:{}", wait.location.line()),
        &wait.clock.map_or("-".into(), |clock| format!("{clock:?}")),
        &wait.remaining.map_or("-".into(), |left| left.to_string()),
    ])
}

fn row([count, name, kind, at, clock, left]: [&str; 6]) -> String {
    format!("{count:>5}  {name:12.12} {kind:14.14} {at:17.17} {clock:9} {left}")
}
