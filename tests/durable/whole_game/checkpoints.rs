//! What the list of components gives a checkpoint (D3, D6).

use super::*;

#[test]
fn d3_a_local_component_keeps_its_value_if_the_entity_has_it_before_and_after() {
    // The last two make the restore begin again from an empty world.
    let disturbances: [fn(&mut World); 3] = [
        |_| {},
        |world| _ = world.spawn(('x',)),
        |world| (0..9).for_each(|_| _ = world.spawn((0_u32,))),
    ];
    for disturb in disturbances {
        let mut game = Game::default();
        game.state.world.spawn((0_u32, Health { left: 1 }, Voice(0)));
        let entities = [1, 2, 3, 4, 5].map(|it| game.state.world.spawn((0_u32, Voice(it))));
        let [stays, dies, moves, loses, _shifts] = entities;
        let gains = game.spawn();
        let checkpoint = game.copy();

        let world = &mut game.state.world;
        world.get::<&mut Voice>(stays).unwrap().0 = 11;
        assert_eq!(game.copy().checksum(), checkpoint.checksum());
        let world = &mut game.state.world;
        world.despawn(dies).unwrap();
        world.insert_one(moves, Health { left: 1 }).unwrap();
        world.remove_one::<Voice>(loses).unwrap();
        world.insert_one(gains, Voice(6)).unwrap();
        disturb(world);

        game.restore(&checkpoint);
        let voices = |game: &Game| entities.map(|it| game.state.world.get::<&Voice>(it).unwrap().0);
        assert_eq!(voices(&game), [11, 0, 3, 0, 5]);
        assert!(!game.state.world.satisfies::<&Voice>(gains));

        let save = game.save_game();
        game.load_game(&save).unwrap();
        assert_eq!(voices(&game), [0; 5]);
    }
}

#[test]
fn d3_each_change_shows_in_the_checksum_and_the_dump_and_is_rolled_back() {
    type Change = fn(&mut Game, Entity);
    let changes: [(Change, &str); 8] = [
        (|game, _| game.state.log.push("a\nb".into()), r#"resource "log": ["begun", "a\nb"]"#),
        (
            |game, it| game.state.world.get::<&mut Health>(it).unwrap().left = 8,
            r#"entity 3v1 "health": {"left": 8}"#,
        ),
        (
            |game, it| game.state.world.insert_one(it, TimeScale(3.0)).unwrap(),
            r#""hecs_wait.time_scale": 3.0"#,
        ),
        (
            |game, _| drop(game.state.world.insert_one(order(&game.state.world)[0], Voice(1))),
            r#""voice": local"#,
        ),
        (
            |game, it| game.scheduler.restart(&game.state.world.get::<&Timer<Reload>>(it).unwrap()),
            r#""reload": timer"#,
        ),
        (|game, hero| game.durable().emit(hero, HIT, 77), "[77]"),
        (|game, _| game.scheduler.set_time_scale(0.25), "scale 0.25"),
        (
            |game, _| {
                let first = order(&game.state.world)[0];
                let number: u32 = game.state.world.remove_one(first).unwrap();
                game.state.world.insert_one(first, number).unwrap();
            },
            "query order: 1v1 first",
        ),
    ];
    for (change, line) in changes {
        let (mut game, hero) = small_game();
        let before = game.copy();
        change(&mut game, hero);
        let after = game.copy();
        assert_ne!(before.checksum(), after.checksum(), "{line}");
        let (old, new) = (before.dump(), after.dump());
        let added = Vec::from_iter(new.lines().filter(|it| !old.lines().any(|old| old == *it)));
        assert!(added.len() <= 4 && added.iter().any(|it| it.contains(line)), "{line}: {added:#?}");

        game.restore(&before);
        assert_eq!((game.copy().checksum(), game.copy().dump()), (before.checksum(), old));
    }
    assert_mentions(small_game().0.copy().dump(), &[r#"sequence 1 "body" version 1, on 3v1"#]);
}

#[test]
fn d3_the_order_of_a_hash_table_is_no_desync_but_that_of_a_vec_is() {
    type Tables = (HashSet<u32>, HashMap<u32, u32>, Vec<u32>);
    let body = async |cx: Ctx, tables: Tables| {
        cx.forever(tables, async |cx, tables| {
            tables.0 = cx.with(|_| HashSet::from_iter(0..40));
            cx.next_frame().await;
        })
        .await
    };
    let seen = [[1, 2], [1, 2], [2, 1]].map(|list| {
        let tables = || ((0..40).collect(), (0..40).zip(0..).collect(), list.to_vec());
        let mut game = Game::running(body, tables());
        game.state.world.spawn((tables(),));
        game.tick(0.1);
        let components = Components::new().with_saved::<Tables>("tables");
        let checkpoint = game.scheduler.checkpoint(&mut game.state, &components).unwrap();
        (
            checkpoint.checksum(),
            checkpoint.dump(),
            game.scheduler.save_game(&mut game.state, &components),
        )
    });
    assert_eq!(seen[0], seen[1]);
    assert_ne!(seen[0].0, seen[2].0);
}

#[test]
fn d6_a_component_that_shares_its_state_is_refused_by_a_checkpoint() {
    fn check<C: hecs::Component + Clone + Default>() {
        let (mut world, mut scheduler) = (World::new(), Scheduler::new());
        world.spawn((C::default(),));
        let result = scheduler.checkpoint(&mut world, &Components::new().with::<C>());
        assert_refused(result, ErrorKind::SharedState, &[std::any::type_name::<C>(), "with_local"]);
        scheduler.checkpoint(&mut world, &Components::new().with_local::<C>("local")).unwrap();
    }

    check::<Promise<u8>>();
    check::<(u8, Token)>();
    check::<[Signal<()>; 2]>();
}

#[test]
fn d3_a_timer_outside_the_world_is_reported_when_it_is_used_after_a_restore() {
    let (mut game, hero) = small_game();
    let checkpoint = game.copy();
    let timer = game.scheduler.timer::<Reload>(hero, 1.0);
    game.restore(&checkpoint);
    game.scheduler.restart(&timer);
    assert_eq!(game.problems(), [ProblemKind::StaleTimer]);
}

#[test]
fn d3_the_dump_shows_guards_and_how_far_a_tween_has_come() {
    async fn body(cx: Ctx, (): ()) {
        let _slow = cx.scale_time(0.375);
        cx.tween(4.0, |_, _| {}).await;
    }
    let mut game = Game::running(body, ());
    game.tick(1.0);
    assert_mentions(
        game.copy().dump(),
        &["scales game time", "rate 0.375", "its end waits 3.625s"],
    );
}
