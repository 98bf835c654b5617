//! What a game's own serialization can lose is reported.

use hecs::World;
use hecs_wait::{Lifetime, ProblemKind, Scheduler, TimeScale, Timer};

fn problems(scheduler: &Scheduler) -> Vec<ProblemKind> {
    scheduler.take_problems().iter().map(|problem| problem.kind).collect()
}

#[test]
fn a_lifetime_that_a_save_leaves_out_is_reported() {
    let (mut world, scheduler) = (World::new(), Scheduler::new());
    let spark = scheduler.spawn_for(&mut world, (), 1.0);
    let _other_kind = scheduler.timer::<()>(spark, 1.0);
    serde_json::to_value(scheduler.save(&*world.get::<&Timer<Lifetime>>(spark).unwrap())).unwrap();
    assert_eq!(problems(&scheduler), []);

    serde_json::to_value(scheduler.save(&spark)).unwrap();
    let [problem] = &scheduler.take_problems()[..] else { panic!() };
    assert_eq!(
        (problem.kind, problem.location.unwrap().file()),
        (ProblemKind::UnsavedLifetime, file!())
    );
}

#[test]
fn a_tick_on_a_world_that_lacks_a_loaded_timers_entity_is_reported() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let timer = scheduler.timer::<()>(world.spawn(()), 1.0);
    let save = serde_json::to_value(scheduler.save(&timer)).unwrap();
    for (mut world, expected) in
        [(world, None), (World::new(), Some(ProblemKind::LoadedEntityMissing))]
    {
        let _timer: Timer<()> = scheduler.load(&mut world, &save).unwrap();
        scheduler.tick(&mut world, 0.1);
        assert_eq!(problems(&scheduler), Vec::from_iter(expected));
    }
}

#[test]
fn each_control_on_a_timer_from_before_a_load_is_reported() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let timer = scheduler.timer::<()>(world.spawn(()), 1.0);
    let save = serde_json::to_value(scheduler.save(&())).unwrap();
    let () = scheduler.load(&mut world, &save).unwrap();
    scheduler.restart(&timer);
    scheduler.set_remaining(&timer, 1.0);
    scheduler.resume_timer(&timer);
    scheduler.set_repeats(&timer, 2);
    let problems = scheduler.take_problems();
    let seen = Vec::from_iter(problems.iter().map(|it| (it.kind, it.location.unwrap().file())));
    assert_eq!(seen, [(ProblemKind::StaleTimer, file!()); 4]);
}

#[test]
fn t5_a_time_scale_that_json_cannot_hold_loads_and_counts_as_one() {
    for (scale, left, is_reported) in
        [(f32::INFINITY, 3, true), (f32::NAN, 3, true), (2.0, 2, false)]
    {
        let (mut world, mut scheduler) = (World::new(), Scheduler::new());
        let entity = world.spawn((TimeScale(scale),));
        let saved = (TimeScale(scale), scheduler.timer::<()>(entity, 4.0));
        let json = serde_json::to_string(&scheduler.save(&saved)).unwrap();

        let mut reader = serde_json::Deserializer::from_str(&json);
        let (scale, timer): (TimeScale, Timer<()>) =
            scheduler.load(&mut world, &mut reader).unwrap();
        world.spawn_at(entity, (scale,));
        scheduler.tick(&mut world, 1.0);
        assert_eq!(scheduler.remaining(&timer).as_secs(), left);
        assert_eq!(problems(&scheduler) == [ProblemKind::InvalidScaleComponent], is_reported);
    }
}
