//! Popups show one at a time. Each fades in, waits for the close button or 10 s, and fades out,
//! while the game behind it stands still.
//!
//! ```text
//! cargo run --example popups
//! ```

#[cfg(test)]
mod tests;

use hecs::World;
use hecs_wait::{ActionQueue, Clock, Ctx, GameState, Handle, Scheduler, Signal, Stopped, ease};

const FADE: f32 = 0.25;
const LONGEST_STAY: f32 = 10.0;

struct Popup {
    opacity: f32,
}

async fn popup(cx: Ctx<Game>, text: &str) -> Result<(), Stopped> {
    let _pause = cx.pause();
    let cx = cx.on(Clock::Real);

    let popup = cx.with(|game| game.world.spawn((Popup { opacity: 0.0 },)));
    let _remove = cx.defer(move |game| game.world.despawn(popup).unwrap_or_default());
    let fade_to = |end| cx.tween_to(popup, FADE, |popup: &mut Popup| &mut popup.opacity, end);

    say(cx, format!("{text} fades in"));
    fade_to(1.0).ease(ease::quad_out).await?;

    let click = cx.with(|game| game.close_button.wait());
    match cx.timeout(LONGEST_STAY, click).await {
        Ok(_) => say(cx, format!("{text} is closed")),
        Err(_) => say(cx, format!("{text} times out")),
    }
    fade_to(0.0).await
}

/// Stands for the rest of the game.
async fn bomb(cx: Ctx<Game>) {
    cx.seconds(2.0).await;
    say(cx, "the bomb's 2 s fuse runs out".into());
}

struct Game {
    world: World,
    popups: ActionQueue<Game>,
    close_button: Signal<()>,
    timeline: Vec<String>,
}

impl Game {
    fn new(scheduler: &Scheduler<Self>) -> Self {
        Self {
            world: World::new(),
            popups: scheduler.action_queue(),
            close_button: Signal::new(),
            timeline: Vec::new(),
        }
    }

    /// Any system may call this, at any time.
    fn show(&self, text: &'static str) -> Handle<Result<(), Stopped>> {
        self.popups.push(|cx| popup(cx, text))
    }
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

fn say(cx: Ctx<Game>, event: String) {
    let now = cx.on(Clock::Real).elapsed().as_secs_f64();
    cx.with(|game| game.timeline.push(format!("{now:.2} s  {event}")));
}

fn main() {
    let mut scheduler = Scheduler::new();
    let mut game = Game::new(&scheduler);
    scheduler.start(&mut game, bomb);

    for frame in 0..16 * 60 {
        match frame {
            60 => drop([game.show("Level up!"), game.show("New quest")]),
            90 => drop(game.show("Achievement")),
            150 | 840 => game.close_button.emit(()),
            _ => {}
        }
        scheduler.tick(&mut game, 1.0 / 60.0);
        game.timeline.drain(..).for_each(|line| println!("{line}"));
    }
}
