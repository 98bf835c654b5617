use std::{
    fmt::Display,
    panic::{AssertUnwindSafe, catch_unwind},
};

use hecs::{Entity, World};
use hecs_wait::{
    GameState, LoadError, ProblemKind, Scheduler,
    durable::{self, Data},
    rollback::{Checkpoint, Components},
};

pub type Ctx = durable::Ctx<State>;

#[derive(Default)]
pub struct State {
    pub world: World,
    pub log: Vec<String>,
}

impl GameState for State {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

pub fn say(cx: Ctx, line: impl Display + Sync) {
    cx.with(|state| state.log.push(line.to_string()));
}

#[derive(Default)]
pub struct Game {
    pub state: State,
    pub scheduler: Scheduler<State>,
}

impl Game {
    /// A game that has registered `body` as "body", version 1.
    pub fn with<A: Data, F: Future<Output: Data> + 'static>(
        body: impl Fn(Ctx, A) -> F + Copy + 'static,
    ) -> Self {
        let game = Self::default();
        game.durable().register("body", 1, body);
        game
    }

    /// A game in which `body` has run to its first wait, with no owner.
    pub fn running<A: Data, F: Future<Output: Data> + 'static>(
        body: impl Fn(Ctx, A) -> F + Copy + 'static,
        args: A,
    ) -> Self {
        let mut game = Self::with(body);
        game.durable().queue(body, args);
        game.tick(0.0);
        game
    }

    pub fn durable(&self) -> durable::Commands<State> {
        self.scheduler.durable()
    }

    pub fn spawn(&mut self) -> Entity {
        self.state.world.spawn((0_u32,))
    }

    pub fn tick(&mut self, dt: f64) {
        self.scheduler.tick(&mut self.state, dt);
    }

    /// Takes what has been said.
    pub fn log(&mut self) -> Vec<String> {
        std::mem::take(&mut self.state.log)
    }

    pub fn problems(&self) -> Vec<ProblemKind> {
        self.scheduler.take_problems().iter().map(|problem| problem.kind).collect()
    }

    pub fn try_checkpoint(&mut self) -> Result<Checkpoint, String> {
        let components = Components::new().with::<u32>().with::<f32>().with_timer::<()>();
        self.scheduler.checkpoint(&mut self.state, &components).map_err(|error| error.to_string())
    }

    #[track_caller]
    pub fn checkpoint(&mut self) -> Checkpoint {
        self.try_checkpoint().unwrap()
    }

    pub fn try_restore(&mut self, checkpoint: &Checkpoint) -> Result<(), String> {
        self.scheduler.restore(&mut self.state, checkpoint).map_err(|error| error.to_string())
    }

    #[track_caller]
    pub fn restore(&mut self, checkpoint: &Checkpoint) {
        self.try_restore(checkpoint).unwrap();
    }

    /// The scheduler alone.
    pub fn save(&self) -> String {
        serde_json::to_string(&self.scheduler.save(&())).unwrap()
    }

    /// Goes to an empty game and back by checkpoints, and then through a save. Both replay everything.
    #[track_caller]
    pub fn rebuild(&mut self) {
        let (checkpoint, lines) = (self.checkpoint(), self.state.log.len());
        self.scheduler.cancel_all();
        self.tick(0.0);
        self.restore(&checkpoint);
        self.load(&self.save()).unwrap();
        self.state.log.truncate(lines);
    }

    /// It keeps its world.
    pub fn load(&mut self, json: &str) -> Result<(), LoadError<serde_json::Error>> {
        self.scheduler.load(&mut self.state, &mut serde_json::Deserializer::from_str(json))
    }
}

#[track_caller]
pub fn panic_of<R>(run: impl FnOnce() -> R) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(run)) else { panic!("it did not panic") };
    let text = payload.downcast_ref::<&str>().map(|text| text.to_string());
    text.or_else(|| payload.downcast_ref().cloned()).expect("it panicked with a text")
}

#[track_caller]
pub fn assert_mentions(text: impl Display, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in: {text}");
    }
}
