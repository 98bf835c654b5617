//! A seeded brawl whose units make every kind of durable call. It is also built for other targets
//! by `.ci/cross-check`, and by the fuzzer.
//!
//! Its bodies take any value without panicking or spinning, so that whatever goes wrong after a
//! damaged save is the library's fault.

use std::{collections::HashMap, ops::ControlFlow};

use hecs::{Entity, World};
use hecs_wait::{
    Clock, GameState, IfRunning, Lifetime, LoadError, Scheduler, Timer, all,
    durable::{self, Event, Listener},
    race,
    rollback::{Components, ErrorKind},
};
use serde::{Deserialize, Serialize};

pub const SAVE_FRAME: u32 = 100;
const LAST_FRAME: u32 = 400;

const POKE: Event<u32> = Event::new("poke");

type Ctx = durable::Ctx<State>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Position(f32);
pub struct Pulse;

/// Comes and goes, and has most shapes of data.
#[derive(Clone, Serialize, Deserialize)]
enum Mood {
    Calm,
    Angry { grudges: HashMap<Entity, i64>, since: Option<Option<usize>>, before: Box<Mood> },
}

#[derive(Default)]
struct Sprite;

pub fn components() -> Components {
    Components::new()
        .with_saved::<Position>("position")
        .with_saved::<Mood>("mood")
        .with_saved_timer::<Pulse>("pulse")
        .with_local::<Sprite>("sprite")
        .with_resource("data", |state: &mut State| &mut state.data)
}

/// Which calls save the game.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    /// `save_game` and `load_game`. The game then also changes archetypes, and uses query order.
    WholeGame,
    /// `save` and `load`.
    OwnFormat,
}

impl Storage {
    pub const ALL: [Self; 2] = [Self::WholeGame, Self::OwnFormat];
}

/// Why a load failed, in terms that fit both.
#[derive(Debug)]
pub enum Refusal {
    Unreadable,
    Invalid,
    Sequence,
}

async fn unit(cx: Ctx, (me, rival, name): (Entity, Entity, String)) {
    let _farewell = cx.defer(|state| state.note(1));
    let pokes = cx.listen(me, POKE);
    cx.forever(name.len(), async |cx, passes| {
        act(cx, me, rival, &pokes).await;
        *passes = passes.wrapping_add(1);
        let now = cx.elapsed().as_nanos() as u64;
        cx.with(|state| state.note(now ^ me.to_bits().get() ^ *passes as u64));
        cx.next_frame().await;
    })
    .await;
}

async fn act(cx: Ctx, me: Entity, rival: Entity, pokes: &Listener<u32>) {
    let (choice, dice) = cx.with(|state| (state.roll(14), state.roll(30) as u32));
    let span = 0.01 * (1 + dice % 30) as f32;
    let note = |value: u64| cx.with(|state| state.note(value));
    match choice {
        0 => _ = all(cx.seconds(span), cx.seconds_realtime(0.1)).await,
        1 => _ = all(cx.game_frames(dice), all(cx.physics_frames(3), cx.end_of_frame())).await,
        2 => (0..2).for_each(|_| cx.emit(rival, POKE, dice)),
        3 => note(cx.timeout(span, pokes.next()).await.flatten().map_or(99, u64::from)),
        4 => _ = race(cx.expiry::<Pulse>(rival), cx.on(Clock::Game).seconds(0.3)).await,
        5 => cx.despawned(cx.spawn_for((Position(0.0),), span)).await,
        6 => cx.scale_time_on(rival, 0.7).lasting(span).await,
        7 if dice < 3 => cx.pause().lasting(0.05).await,
        7 => cx.scale_time(1.1).lasting(span).await,
        8 => {
            let glide = cx.tween_to(me, span, |it: &mut Position| &mut it.0, dice as f32);
            glide.delay(0.05).yoyo().repeat(2).await.ok();
            note(cx.try_with_owner(|it: &Position| it.0.to_bits().into()).unwrap_or(0));
        }
        9 => cx.tween(span, |state, done| state.data.glow ^= done.to_bits()).await,
        10 => {
            let child = cx.start(count, dice).cancel_on_drop();
            cx.seconds(0.1).await;
            note(cx.timeout(span, child).await.flatten().unwrap_or(98));
        }
        11 => _ = cx.start_in(rival, "hex", IfRunning::Replace, count, dice),
        12 => note(cx.until_some(|state| state.data.frame.is_multiple_of(9).then_some(9)).await),
        _ => note(count(cx, dice).await),
    }
}

async fn count(cx: Ctx, to: u32) -> u64 {
    let _end = cx.defer(|state| state.note(2));
    cx.repeat_until(0, async |cx, done: &mut u32| {
        cx.seconds(0.02).await;
        *done = done.wrapping_add(2);
        if *done >= to {
            ControlFlow::Break(cx.dt().to_bits().into())
        } else {
            ControlFlow::Continue(())
        }
    })
    .await
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Data {
    frame: u32,
    seed: u64,
    /// Tweens write here, in an order that is not promised.
    glow: u32,
    /// A hash of everything that has happened, in order.
    trace: u64,
}

#[derive(Default)]
pub struct State {
    world: World,
    data: Data,
}

impl GameState for State {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl State {
    fn roll(&mut self, sides: u64) -> u64 {
        self.data.seed = self.data.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.data.seed >> 33) % sides
    }

    fn note(&mut self, value: u64) {
        let event = value ^ u64::from(self.data.frame) << 48;
        self.data.trace = (self.data.trace.rotate_left(5) ^ event).wrapping_mul(0x100_0000_01b3);
    }
}

/// An entity with a small id. hecs allocates for any id, so checking that is the game's job.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "Entity")]
struct Checked(Entity);

impl TryFrom<Entity> for Checked {
    type Error = &'static str;

    fn try_from(entity: Entity) -> Result<Self, Self::Error> {
        if entity.id() < 1000 { Ok(Self(entity)) } else { Err("the id is too large") }
    }
}

type Saved<P, L> = (Data, Vec<(Checked, Position, Option<P>, Option<L>)>, Vec<Checked>);

/// The game's trace and glow, the scheduler's checksum, and that of a checkpoint.
pub type Ending = (u64, u32, Option<u64>, Option<u64>);

pub struct Game {
    pub scheduler: Scheduler<State>,
    pub state: State,
    storage: Storage,
}

impl Game {
    pub fn new(storage: Storage, seed: u64, units: usize) -> Self {
        let (scheduler, mut state) = (Scheduler::new(), State::default());
        let durable = scheduler.durable();
        durable.register("unit", 1, unit);
        durable.register("count", 3, count);

        state.data.seed = seed;
        let all: Vec<_> = (0..units).map(|_| state.world.spawn((Position(0.0),))).collect();
        for (index, &me) in all.iter().enumerate() {
            state.world.insert_one(me, scheduler.repeating::<Pulse>(me, 0.37)).unwrap();
            durable.queue_on(me, unit, (me, all[(index + 1) % units], format!("unit №{index}")));
        }
        Self { scheduler, state, storage }
    }

    pub fn play(&mut self, frames: u32) {
        for _ in 0..frames {
            self.state.data.frame = self.state.data.frame.wrapping_add(1);
            self.scheduler.physics_tick(&mut self.state, 1.0 / 60.0);
            self.scheduler.tick(&mut self.state, 1.0 / 60.0);
            self.scheduler.late_tick(&mut self.state);
            self.interfere();
        }
    }

    /// Leaves work half done at the end of the frame, for a save to find.
    fn interfere(&mut self) {
        let Self { scheduler, state, storage } = self;
        let mut units: Vec<_> =
            state.world.query_mut::<Entity>().with::<&Timer<Pulse>>().into_iter().collect();
        if *storage == Storage::OwnFormat {
            units.sort_by_key(|unit| unit.id());
        }
        let Some(&unit) = units.get(state.roll(units.len().max(1) as u64) as usize) else { return };
        match state.roll(12) {
            0 => scheduler.suspend_on(unit),
            1..=3 => scheduler.resume_on(unit),
            4 | 5 => scheduler.durable().emit(unit, POKE, 7),
            6 | 7 => _ = scheduler.durable().queue_in(unit, "hex", IfRunning::Replace, count, 20),
            8 if state.roll(8) == 0 => state.world.despawn(unit).unwrap(),
            9 if *storage == Storage::WholeGame => {
                let grudges = units.iter().take(5).map(|&it| (it, i64::MIN)).collect();
                let mood = Mood::Angry { grudges, since: Some(None), before: Mood::Calm.into() };
                state.world.insert(unit, (mood, Sprite)).unwrap();
            }
            10 => drop(state.world.remove_one::<Mood>(unit)),
            _ => {}
        }
    }

    /// Plays from `SAVE_FRAME` to the end.
    pub fn finish(mut self) -> Ending {
        self.scheduler.set_checksum(true);
        self.play(LAST_FRAME - SAVE_FRAME);
        let checkpoint = self.scheduler.checkpoint(&mut self.state, &components()).unwrap();
        let checksum = (self.storage == Storage::WholeGame).then(|| checkpoint.checksum());
        (self.state.data.trace, self.state.data.glow, self.scheduler.checksum(), checksum)
    }

    pub fn save(&mut self) -> Vec<u8> {
        match self.storage {
            Storage::WholeGame => self.scheduler.save_game(&mut self.state, &components()).unwrap(),
            Storage::OwnFormat => self.save_own_format().unwrap(),
        }
    }

    pub fn load(&mut self, save: &[u8]) -> Result<(), Refusal> {
        if self.storage == Storage::OwnFormat {
            return self.load_own_format(save).map_err(|error| match error {
                LoadError::Invalid(_) => Refusal::Invalid,
                LoadError::Sequence(_) => Refusal::Sequence,
                _ => Refusal::Unreadable,
            });
        }
        let loaded = self.scheduler.load_game(&mut self.state, &components(), save);
        loaded.map_err(|error| match error.kind() {
            ErrorKind::Damaged => Refusal::Invalid,
            ErrorKind::UnknownBody | ErrorKind::ReplayFailed => Refusal::Sequence,
            _ => Refusal::Unreadable,
        })
    }

    fn save_own_format(&self) -> postcard::Result<Vec<u8>> {
        let State { world, data } = &self.state;
        let mut query =
            world.query::<(Entity, &Position, Option<&Timer<Pulse>>, Option<&Timer<Lifetime>>)>();
        let mut rows: Vec<_> = (query.iter())
            .map(|(entity, position, pulse, life)| (Checked(entity), position.clone(), pulse, life))
            .collect();
        rows.sort_by_key(|row| row.0.0.id());
        let saved: Saved<_, _> = (data.clone(), rows, world.freelist().map(Checked).collect());
        postcard::to_stdvec(&self.scheduler.save(&saved))
    }

    fn load_own_format(&mut self, save: &[u8]) -> Result<(), LoadError<postcard::Error>> {
        let mut reader = postcard::Deserializer::from_bytes(save);
        let (data, rows, free): Saved<Timer<Pulse>, Timer<Lifetime>> =
            self.scheduler.load(&mut self.state, &mut reader)?;

        let mut world = World::new();
        for (Checked(entity), position, pulse, life) in rows {
            world.spawn_at(entity, (position,));
            pulse.map(|timer| world.insert_one(entity, timer));
            life.map(|timer| world.insert_one(entity, timer));
        }
        // hecs trusts a free list too.
        let mut ids: Vec<_> = world.iter().map(|it| it.entity().id()).collect();
        let free: Vec<_> = free.into_iter().map(|it| it.0).collect();
        ids.extend(free.iter().map(|it| it.id()));
        ids.sort_unstable();
        if ids.into_iter().zip(0..).all(|(id, index)| id == index)
            && world.freelist().len() <= free.len()
        {
            world.set_freelist(&free);
        }
        self.state = State { world, data };
        Ok(())
    }
}

/// A large game at `SAVE_FRAME`.
pub fn halfway(storage: Storage) -> Game {
    let mut game = Game::new(storage, 1, 80);
    game.play(SAVE_FRAME);
    game
}
