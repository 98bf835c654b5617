use hecs::Entity;
use hecs_wait::Clock;

use super::*;

const RATES: [f64; 3] = [30.0, 60.0, 144.0];
/// The walks in, the turn, the two lines, the gate and the walks out.
const LENGTH: f64 = 1.8 + 0.3 + (37.0 * 0.04 + 0.8) + (26.0 * 0.04 + 0.8) + 1.0 + 1.2;

/// Every entity with every component that the scene touches.
type Contents = Vec<(Entity, Option<Actor>, Option<Gate>, Option<Speech>)>;

struct Show {
    world: World,
    game: Scheduler,
    cutscene: Cutscene,
}

impl Show {
    fn new() -> Self {
        let (mut world, game) = (World::new(), Scheduler::new());
        let cast = Cast::spawn(&mut world);
        let cutscene = Cutscene::start(&game, async move |cx| scene::at_the_gate(cx, cast).await);
        Self { world, game, cutscene }
    }

    fn after(frames: u32, dt: f64) -> Self {
        let mut show = Self::new();
        for _ in 0..frames {
            show.game.tick(&mut show.world, dt);
            show.cutscene.tick(&mut show.world, dt);
        }
        show
    }

    /// In query order, which must not differ either.
    fn ending(mut self) -> Contents {
        assert_eq!(self.cutscene.script.try_take(), Some(Ok(Ok(()))));
        assert_eq!(self.cutscene.scheduler.stats().sequences, 0);
        assert_eq!(self.game.elapsed(Clock::Game), Duration::ZERO);
        drop(self.cutscene);
        assert!(!self.game.is_paused());
        let all =
            self.world.query_mut::<(Entity, Option<&Actor>, Option<&Gate>, Option<&Speech>)>();
        all.into_iter().map(|it| (it.0, it.1.cloned(), it.2.cloned(), it.3.cloned())).collect()
    }
}

fn frames(seconds: f64, rate: f64) -> u32 {
    (seconds * rate).ceil() as u32
}

fn watched() -> Contents {
    Show::after(frames(LENGTH, 60.0), 1.0 / 60.0).ending()
}

#[test]
fn the_toll_is_paid_and_the_travellers_pass() {
    let ending = watched();
    let actors = ending.iter().filter_map(|it| it.1.as_ref());
    let mut actors: Vec<_> = actors.map(|it| (it.letter, it.x, it.hop, it.gold)).collect();
    actors.sort_by_key(|it| it.0);
    assert_eq!(actors, [('D', 23.0, 0.0, 0), ('G', 17.0, 0.0, 15), ('H', 22.0, 0.0, 25)]);
    assert!(ending.iter().any(|it| it.2 == Some(Gate { open: 1.0 })));
    assert!(ending.iter().all(|it| it.3.is_none()));
}

#[test]
fn it_looks_the_same_and_lasts_as_long_at_every_frame_rate() {
    for rate in RATES {
        let mut show = Show::after(frames(3.0, rate), 1.0 / rate);
        assert_eq!(draw(&mut show.world), "............D.H..g..#...  G: Halt! Ten gold, and fi");
        assert!(!Show::after(frames(LENGTH, rate) - 1, 1.0 / rate).cutscene.is_over());
        assert_eq!(Show::after(frames(LENGTH, rate), 1.0 / rate).ending(), watched(), "{rate} Hz");
    }
}

#[test]
fn one_long_frame_plays_all_of_it() {
    assert_eq!(Show::after(1, LENGTH).ending(), watched());
}

#[test]
fn skipping_at_any_point_leaves_the_world_as_watching_does() {
    let watched = watched();
    for rate in RATES {
        for frame in (0..=frames(LENGTH, rate)).step_by(rate as usize / 6) {
            let mut show = Show::after(frame, 1.0 / rate);
            show.cutscene.skip(&mut show.world);
            assert_eq!(show.ending(), watched, "skipped in frame {frame} at {rate} Hz");
        }
    }
}

#[test]
fn skipping_plays_out_frame_waits_and_long_chains() {
    let (mut world, game) = (World::new(), Scheduler::new());
    let mut cutscene = Cutscene::start(&game, async |cx| {
        for _ in 0..1_000 {
            cx.seconds(0.01).await;
        }
        cx.frames(3).await;
        cx.with(|world| world.spawn(()));
        Ok(())
    });
    cutscene.skip(&mut world);
    assert_eq!(world.len(), 1);
}
