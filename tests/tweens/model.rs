//! Seeded random games, whose tweens must do what the [reference](crate::reference) does. Calls come
//! between ticks and at moments inside them, and frames are of any length.

use std::future::pending;

use fastrand::Rng;
use hecs_wait::{Commands, GameState, SequenceId};

use super::*;
use crate::reference::{self, Shape, curve};

const GAMES: u64 = 400;
const FRAMES: usize = 25;
const MAX_TWEENS: usize = 24;
/// Milliseconds. Calls and frames fall on multiples of this, so that at any of the rates below an
/// end falls on a whole nanosecond, and never within T2's allowance of a frame's end.
const BEAT: f64 = 32.0;
const SCALES: [f32; 5] = [0.0, 0.5, 1.0, 1.0, 2.0];
const SPEEDS: [f32; 9] = [-2.0, -1.0, -0.5, 0.0, 0.25, 0.5, 1.0, 1.0, 2.0];
const UNWRITTEN: f32 = -1.0;

/// A field for each tween.
struct Fields([f32; MAX_TWEENS]);

struct Pair {
    expected: reference::Tween,
    id: SequenceId,
    waiter: Handle<Result<f64, Stopped>>,
    outcome: Option<Result<f64, Stopped>>,
    owner: Entity,
    /// Its owner, or an entity that is never removed.
    target: Entity,
    slot: Option<&'static str>,
    clock: Clock,
    is_field: bool,
}

struct Game {
    world: World,
    /// Where taken entities go.
    elsewhere: World,
    commands: Commands<Self>,
    rng: Rng,
    board: Entity,
    actors: [Entity; 3],
    pairs: Vec<Pair>,
    now: f64,
    frame_end: f64,
    scale: f32,
    is_paused: bool,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

fn spawn(world: &mut World) -> Entity {
    world.spawn((Fields([UNWRITTEN; MAX_TWEENS]), TimeScale(1.0)))
}

fn span(milliseconds: f64) -> Duration {
    Duration::from_millis(milliseconds as u64)
}

impl Game {
    fn new(commands: Commands<Self>, seed: u64) -> Self {
        let mut world = World::new();
        Self {
            board: spawn(&mut world),
            actors: [(); 3].map(|()| spawn(&mut world)),
            world,
            elsewhere: World::new(),
            commands,
            rng: Rng::with_seed(seed),
            pairs: Vec::new(),
            now: 0.0,
            frame_end: 0.0,
            scale: 1.0,
            is_paused: false,
        }
    }

    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.rng.usize(..N)]
    }

    fn beats<const N: usize>(&mut self, choices: [u8; N]) -> f64 {
        f64::from(self.pick(choices)) * BEAT
    }

    fn start_tween(&mut self) {
        let kind = self.rng.u8(..3);
        let mut shape = Shape {
            delay: self.beats([0, 0, 1, 5]),
            span: self.beats([0, 1, 2, 4, 7, 20]),
            gap: self.beats([0, 0, 1, 3]),
            plays: self.pick([Some(0), Some(1), Some(1), Some(2), Some(5), None]),
            is_yoyo: self.rng.bool(),
            is_field: kind < 2,
        };
        if shape.plays.is_none() && shape.span == 0.0 {
            shape.gap = BEAT;
        }
        let (index, owner) = (self.pairs.len(), self.pick(self.actors));
        let slot = self.pick([None, None, Some("a"), Some("b")]);
        let clock = self.pick([Clock::Owner, Clock::Owner, Clock::Game, Clock::Real]);
        let commands = &self.commands;
        let target = if kind == 0 { owner } else { self.board };
        let field = field_at(index);
        let handle = if shape.is_field {
            let tween = commands.tween_to(target, span(shape.span), field, 1.0).starting_at(0.0);
            start(tween.on(clock), shape, owner, slot)
        } else {
            let write = move |game: &mut Self, progress| {
                *field(&mut game.world.get::<&mut Fields>(target).unwrap()) = progress;
            };
            start(commands.tween(span(shape.span), write).on(clock), shape, owner, slot)
        };
        let id = handle.id();
        let waiter = commands.queue(async |cx| {
            // A tween that was left at its end in a stop ends once its clock has moved a nanosecond.
            handle.await.map(|()| cx.on(Clock::Real).elapsed().as_micros() as f64 / 1e3)
        });
        let in_slot = |it: &&mut Pair| slot.is_some() && (it.owner, it.slot) == (owner, slot);
        self.pairs.iter_mut().filter(in_slot).for_each(|it| it.expected.cancel());
        let expected = reference::Tween::new(shape);
        self.pairs.push(Pair {
            expected,
            id,
            waiter,
            outcome: None,
            owner,
            target,
            slot,
            clock,
            is_field: shape.is_field,
        });
    }

    fn replace_actor(&mut self) {
        let place = self.rng.usize(..self.actors.len());
        let actor = self.actors[place];
        if self.rng.bool() {
            self.world.despawn(actor).unwrap();
        } else {
            self.elsewhere.spawn(self.world.take(actor).unwrap());
        }
        self.pairs
            .iter_mut()
            .filter(|it| it.owner == actor)
            .for_each(|it| it.expected.lose_owner());
        self.actors[place] = spawn(&mut self.world);
    }

    fn make_calls(&mut self) {
        for _ in 0..self.pick([0, 1, 1, 2, 4]) {
            match self.rng.u8(..40) {
                0 => self.replace_actor(),
                1..10 if self.pairs.len() < MAX_TWEENS => self.start_tween(),
                _ => self.control_a_tween(),
            }
            self.check_progress();
        }
    }

    fn control_a_tween(&mut self) {
        let (speed, fraction) = (self.pick(SPEEDS), self.pick([-1.0, 0.0, 0.25, 0.5, 1.0, 3.0]));
        let age = self.rng.usize(..4);
        let Some(Pair { expected, id, .. }) = self.pairs.iter_mut().nth_back(age) else { return };
        match self.rng.u8(..20) {
            0 => (self.commands.cancel(*id), expected.cancel()),
            1..3 => (self.commands.finish_tween(*id), expected.finish()),
            3..5 => (self.commands.suspend(*id), expected.is_suspended = true),
            5..8 => (self.commands.resume(*id), expected.is_suspended = false),
            8..12 => (self.commands.seek_tween(*id, fraction), expected.seek(fraction.into())),
            _ => (self.commands.set_tween_speed(*id, speed), expected.set_speed(speed.into())),
        };
    }

    fn change_clocks(&mut self) {
        let (scale, actor) = (self.pick(SCALES), self.pick(self.actors));
        match self.rng.u8(..10) {
            0 => self.is_paused = true,
            1..4 => self.is_paused = false,
            4 => self.scale = scale,
            5 => self.world.get::<&mut TimeScale>(actor).unwrap().0 = scale,
            _ => {}
        }
        self.commands.set_paused(self.is_paused);
        self.commands.set_time_scale(self.scale);
    }

    /// Visits each expected tween, with the rate of its clock.
    fn for_each_expected(&mut self, visit: impl Fn(&mut reference::Tween, f64)) {
        let game = if self.is_paused { 0.0 } else { self.scale };
        for pair in &mut self.pairs {
            let rate = match pair.clock {
                Clock::Real => 1.0,
                Clock::Game => game,
                _ => game * self.world.get::<&TimeScale>(pair.owner).map_or(1.0, |it| it.0),
            };
            visit(&mut pair.expected, rate.into());
        }
    }

    fn run_expected(&mut self) {
        let Self { now, frame_end, .. } = *self;
        self.for_each_expected(|tween, rate| tween.run(now, (frame_end - now) * rate));
    }

    fn pass_until(&mut self, moment: f64) {
        let now = std::mem::replace(&mut self.now, moment);
        self.for_each_expected(|tween, rate| tween.pass(now, moment - now, rate));
        self.run_expected();
    }

    fn check_progress(&self) {
        // The loss of an owner may be noticed later.
        for pair in self.pairs.iter().filter(|it| self.world.contains(it.owner)) {
            let expected = pair.expected.progress().map(|it| it as f32);
            assert_eq!(self.commands.tween_progress(pair.id), expected, "{:?}", pair.expected);
        }
    }

    fn check_value(&self, index: usize) {
        let Pair { expected, target, .. } = &self.pairs[index];
        if let Ok(fields) = self.world.get::<&Fields>(*target) {
            let (value, wanted) = (fields.0[index], expected.written.unwrap_or(UNWRITTEN));
            let tolerance = if wanted.fract() == 0.0 { 0.0 } else { 1e-6 };
            assert!((value - wanted).abs() <= tolerance, "{value} for {expected:?}");
        }
    }

    fn check_values_and_outcomes(&mut self) {
        (0..self.pairs.len()).for_each(|index| self.check_value(index));
        for pair in &mut self.pairs {
            let expected = &pair.expected;
            pair.outcome = pair.outcome.or_else(|| pair.waiter.try_take().map(Result::unwrap));
            if self.world.contains(pair.owner) || pair.outcome.is_some() {
                assert_eq!(pair.outcome, expected.outcome, "{expected:?}");
            }
        }
    }
}

fn field_at(index: usize) -> impl Fn(&mut Fields) -> &mut f32 {
    move |fields| &mut fields.0[index]
}

fn start(
    tween: Tween<Game, impl TweenTarget<Game>>,
    shape: Shape,
    owner: Entity,
    slot: Option<&'static str>,
) -> TweenHandle {
    let tween = tween.ease(curve).delay(span(shape.delay)).repeat_delay(span(shape.gap));
    let tween = if shape.is_yoyo { tween.yoyo() } else { tween };
    let tween = if let Some(plays) = shape.plays { tween.repeat(plays) } else { tween.endless() };
    if let Some(slot) = slot { tween.start_in(owner, slot) } else { tween.start_on(owner) }
}

/// Makes calls at some of this frame's beats. Before each, a sequence runs on every entity, which
/// brings the fields to that moment.
async fn call_inside_frame(cx: Ctx<Game>) {
    loop {
        let (wait, moment, frame_end) = cx.with(|game| {
            let wait = game.beats([1, 2, 3, 9]);
            (wait, game.now + wait, game.frame_end)
        });
        if moment > frame_end {
            return;
        }
        // A timeout's limit comes last in a tie, and so after the tweens that end then.
        cx.on(Clock::Real).timeout(span(wait), pending::<()>()).await.unwrap_err();
        for entity in cx.with(|game| game.actors.into_iter().chain([game.board])) {
            cx.start_on(entity, async |_| {}).await.unwrap();
        }
        cx.with(|game| {
            game.pass_until(moment);
            game.for_each_expected(|tween, _| tween.catch_up());
            game.pairs
                .iter()
                .enumerate()
                .filter(|it| it.1.is_field)
                .for_each(|it| game.check_value(it.0));
            game.make_calls();
            game.run_expected();
        });
    }
}

/// Returns how many tweens played out.
fn play(seed: u64) -> usize {
    let mut scheduler = Scheduler::new();
    let mut game = Game::new(scheduler.commands(), seed);
    for _ in 0..FRAMES {
        game.make_calls();
        game.change_clocks();
        let dt = game.beats([0, 1, 1, 1, 2, 3, 5, 16]);
        game.frame_end += dt;
        game.run_expected();
        scheduler.queue(call_inside_frame);
        scheduler.tick(&mut game, span(dt));
        game.pass_until(game.frame_end);
        game.for_each_expected(|tween, _| tween.end_frame());
        game.check_progress();
        game.check_values_and_outcomes();
    }
    scheduler.cancel_all();
    scheduler.tick(&mut game, 0.0);
    assert_eq!((scheduler.stats().sequences, scheduler.stats().waits), (0, 0));
    game.pairs.iter().filter(|it| matches!(it.outcome, Some(Ok(_)))).count()
}

#[test]
fn random_games_match_the_reference() {
    let play =
        |seed| std::panic::catch_unwind(|| play(seed)).unwrap_or_else(|_| panic!("seed {seed}"));
    assert!((0..GAMES).map(play).sum::<usize>() > GAMES as usize, "too few tweens played out");
}
