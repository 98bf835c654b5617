//! The game loop, and the inputs that come from outside any sequence.

use fastrand::Rng;
use hecs::{Entity, World};
use hecs_wait::{Clock, IfRunning, Scheduler, TimeScale, Timer};

use super::game::{Burning, Game, Pulse, Stats};

/// The calls from ordinary code in which the twins differ.
#[derive(Clone, Copy)]
pub struct Calls {
    pub register: fn(&Scheduler<Game>),
    pub queue: fn(&Scheduler<Game>, Place, u64),
    /// Without an entity, the event is global.
    pub emit: fn(&mut Game, Option<Entity>, u32),
}

#[derive(Clone, Copy)]
pub enum Place {
    Default,
    Detached,
    On(Entity),
    In(Entity, &'static str, IfRunning),
}

impl Place {
    pub fn choose(random: &mut Rng, entity: Entity) -> Self {
        match random.u8(..6) {
            0 => Self::Default,
            1 => [Self::Default, Self::Detached][random.usize(..2)],
            2 | 3 => Self::On(entity),
            4 => Self::In(entity, ["move", "cast"][random.usize(..2)], IfRunning::Replace),
            _ => Self::In(entity, "cast", IfRunning::Ignore),
        }
    }
}

/// Few and round, so that many waits end at the same moment.
pub fn span(random: &mut Rng) -> f64 {
    [0.0, 0.004, 0.01, 0.02, 0.02, 0.05, 0.05, 0.1, 0.1, 0.25][random.usize(..10)]
}

pub fn clock(random: &mut Rng) -> Clock {
    [Clock::Game, Clock::Unscaled, Clock::Real].get(random.usize(..9)).copied().unwrap_or_default()
}

pub fn factor(random: &mut Rng) -> f32 {
    [0.0, 0.3, 0.5, 1.0, 1.7, 2.0][random.usize(..6)]
}

pub struct Player {
    pub game: Game,
    pub scheduler: Scheduler<Game>,
    calls: Calls,
}

impl Player {
    pub fn new(calls: Calls) -> Self {
        let mut scheduler = Scheduler::new();
        (calls.register)(&scheduler);
        scheduler.set_checksum(true);
        scheduler.set_max_depth(6);
        scheduler.set_panic_hook(|panic| assert_eq!(panic.message(), Some("on purpose")));
        scheduler.on_expiry::<Pulse>(|game: &mut Game, _, entity| {
            game.note(entity.id().into(), "handler");
        });
        let (world, commands) = (World::new(), scheduler.commands());
        let (rest, trace, signals) = Default::default();
        let game = Game { world, rest, trace, picks_in_query_order: false, commands, signals };
        Self { game, scheduler, calls }
    }

    pub fn step(&mut self, seed: u64, number: u64) {
        step(self.calls, &mut self.game, &mut self.scheduler, seed, number);
    }
}

pub const STEPS_A_FRAME: u64 = 6;

/// Makes about one call of the scheduler.
pub fn step(
    calls: Calls,
    game: &mut Game,
    scheduler: &mut Scheduler<Game>,
    seed: u64,
    number: u64,
) {
    let random = &mut Rng::with_seed(Rng::with_seed(seed).u64(..) ^ number);
    match number % STEPS_A_FRAME {
        0 => scheduler.physics_tick(game, 0.02),
        1 => scheduler.tick(game, [0.0, 0.01, 0.01, 0.02, 1.0 / 60.0, 0.13][random.usize(..6)]),
        2 => observe(game, scheduler),
        4 if random.bool() => scheduler.late_tick(game),
        _ => input(calls, game, scheduler, random),
    }
}

fn observe(game: &mut Game, scheduler: &Scheduler<Game>) {
    let expired = Vec::from_iter(scheduler.expired::<Pulse>());
    let query = game.world.query_mut::<(Entity, &Stats, Option<&Timer<Pulse>>)>().into_iter();
    let mut actors = Vec::from_iter(query.map(|(entity, stats, pulse)| {
        let pulse = pulse.map(|it| (scheduler.remaining(it), scheduler.repeats_left(it)));
        let is_casting = scheduler.sequence_in(entity, "cast").is_some();
        format!("{entity:?} {stats:?} {pulse:?} {is_casting} {}", scheduler.dt_on(entity))
    }));
    actors.sort();
    let (checksum, running) = (scheduler.checksum(), scheduler.stats().sequences);
    let darkness = game.rest.darkness;
    game.note(0, format_args!("{checksum:?} {running} {darkness} {expired:?} {actors:?}"));
}

fn input(calls: Calls, game: &mut Game, scheduler: &Scheduler<Game>, random: &mut Rng) {
    let actor = game.pick();
    let world = &mut game.world;
    match random.u8(..32) {
        0..5 => {
            let actor = world.spawn((Stats { health: random.u32(..100), height: 0.0 },));
            game.rest.actors.push(actor);
            (calls.queue)(scheduler, Place::On(actor), random.u64(..));
        }
        5..9 if world.contains(actor) => {
            (calls.queue)(scheduler, Place::choose(random, actor), random.u64(..));
        }
        9 | 10 => drop(world.despawn(actor)),
        11 => scheduler.cancel_on(actor),
        12 => scheduler.suspend_on(actor),
        13 | 14 => game.rest.actors.iter().for_each(|&actor| scheduler.resume_on(actor)),
        15..19 => {
            (calls.emit)(game, Some(actor).filter(|_| random.u8(..3) > 0), random.u32(..1000))
        }
        19 | 20 => drop(world.insert_one(actor, TimeScale(factor(random)))),
        21 => drop(world.remove_one::<TimeScale>(actor)),
        22 => drop(world.insert_one(actor, Burning)),
        23 => drop(world.remove_one::<Burning>(actor)),
        24 => scheduler.set_time_scale(factor(random).max(0.5)),
        25 => scheduler.set_paused(random.u8(..4) == 0),
        26 => scheduler.set_max_delta([0.015, f64::INFINITY][random.usize(..2)]),
        27 => scheduler.sequence_in(actor, "move").into_iter().for_each(|it| scheduler.cancel(it)),
        _ => change_timer(world, scheduler, actor, random.u64(..)),
    }
}

pub fn change_timer(
    world: &mut World,
    commands: &hecs_wait::Commands<Game>,
    actor: Entity,
    seed: u64,
) {
    let random = &mut Rng::with_seed(seed);
    let span = span(random);
    if !world.contains(actor) {
        return;
    }
    match (random.u8(..11), world.query_one_mut::<&Timer<Pulse>>(actor)) {
        (10, Ok(timer)) => commands.set_timer_span(timer, span + 0.03),
        (0, Ok(timer)) => commands.restart(timer),
        (1, Ok(timer)) => commands.set_remaining(timer, span),
        (2, Ok(timer)) => commands.pause_timer(timer),
        (3 | 4, Ok(timer)) => commands.resume_timer(timer),
        (5, Ok(timer)) => commands.set_repeats(timer, random.u32(..4)),
        (6, Ok(timer)) => commands.set_timer_clock(timer, clock(random)),
        (7, Ok(_)) => drop(world.remove_one::<Timer<Pulse>>(actor)),
        (0..4, _) => world.insert_one(actor, commands.timer::<Pulse>(actor, span)).unwrap(),
        _ => world.insert_one(actor, commands.repeating::<Pulse>(actor, span + 0.03)).unwrap(),
    }
}
