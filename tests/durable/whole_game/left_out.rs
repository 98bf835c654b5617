//! What a save refuses to lose, and what it may leave out (D7).

use super::*;

#[test]
fn d7_a_component_that_would_be_lost_is_refused() {
    let (mut game, hero) = small_game();
    game.state.world.insert_one(hero, 'x').unwrap();
    let listed = r#"["health", "hecs_wait.time_scale", "reload", "voice"]"#;
    assert_refused(game.try_save_game(), ErrorKind::UnlistedComponent, &["entity 3v1", listed]);

    let components = components().with::<char>();
    let result = game.scheduler.save_game(&mut game.state, &components);
    assert_refused(result, ErrorKind::UnsavedComponent, &["entity 3v1", "`char`"]);

    game.state.world.remove_one::<char>(hero).unwrap();
    game.save_game();
    assert_eq!(game.problems(), [ProblemKind::UnlistedComponent]);
}

#[test]
fn d7_what_is_plain_is_refused_with_its_call_site() {
    type Make = fn(&mut Game, Entity) -> Box<dyn std::any::Any>;
    let makers: [(Make, &str); 4] = [
        (|game, _| Box::new(game.scheduler.queue(|cx| cx.seconds(1.0))), "plain sequence"),
        (
            |game, it| {
                Box::new(
                    game.scheduler.tween_to(it, 1.0, |it: &mut TimeScale| &mut it.0, 0.0).start(),
                )
            },
            "tween",
        ),
        (|game, hero| Box::new(game.scheduler.timer::<Reload>(hero, 1.0)), "`Timer`"),
        (|game, hero| Box::new(game.scheduler.scale_time_on(hero, 0.5)), "`TimeGuard`"),
    ];
    for (make, what) in makers {
        let (mut game, hero) = small_game();
        let _kept = make(&mut game, hero);
        assert_refused(game.try_save_game(), ErrorKind::NotDurable, &[what, file!()]);
    }
}

#[test]
fn d7_a_plain_guard_on_the_whole_game_is_left_out() {
    let (mut game, _) = small_game();
    let (expected, _menu) =
        (game.copy().dump(), (game.scheduler.pause(), game.scheduler.scale_time(0.5)));
    let mut loaded = Game::with(guard);
    loaded.load_game(&game.save_game()).unwrap();
    assert_eq!(loaded.copy().dump(), expected);
}

#[test]
fn d7_a_cosmetic_sequence_is_left_out_with_what_it_starts_and_holds() {
    async fn sparkle(cx: hecs_wait::Ctx<State>, hero: Entity, marks_itself: bool) {
        let _held = (cx.scale_time_on(hero, 1.0), cx.commands().timer::<()>(hero, 1.0));
        if marks_itself {
            cx.mark_cosmetic();
        }
        cx.tween_to(hero, 9.0, |it: &mut TimeScale| &mut it.0, 2.0).start();
        cx.start(|cx| async move { drop(cx.start_detached(|cx| cx.seconds(9.0))) });
        cx.seconds(9.0).await;
    }

    for marks_itself in [true, false] {
        let (mut game, hero) = small_game();
        let handle =
            game.scheduler.start(&mut game.state, move |cx| sparkle(cx, hero, marks_itself));
        if !marks_itself {
            assert_refused(game.try_save_game(), ErrorKind::NotDurable, &["mark_cosmetic"]);
            handle.mark_cosmetic();
        }
        let tween = game.scheduler.tween_to(hero, 9.0, |it: &mut TimeScale| &mut it.0, 2.0).start();
        tween.mark_cosmetic();
        // Many marks come and go, and those in use stay.
        (0..100).for_each(|_| game.scheduler.start(&mut game.state, async |_| ()).mark_cosmetic());

        let mut loaded = Game::with(guard);
        loaded.load_game(&game.save_game()).unwrap();
        assert_eq!((loaded.scheduler.stats().sequences, game.problems()), (1, vec![]));
        let checkpoint = game.scheduler.checkpoint(&mut game.state, &components());
        assert_refused(checkpoint, ErrorKind::NotDurable, &["plain sequence"]);

        game.scheduler.queue(|cx| cx.seconds(1.0));
        assert_refused(game.try_save_game(), ErrorKind::NotDurable, &["plain sequence"]);
    }
}

#[test]
fn d7_a_cosmetic_mark_does_not_pass_through_a_durable_sequence() {
    async fn level(cx: Ctx, (): ()) {
        cx.with_commands(|_, commands| drop(commands.queue(|cx| cx.seconds(9.0))));
    }
    let mut game = Game::with(level);
    game.scheduler.start(&mut game.state, async |cx| {
        cx.mark_cosmetic();
        cx.commands().durable().queue(level, ());
    });
    game.tick(0.1);
    assert_refused(game.try_save_game(), ErrorKind::NotDurable, &["plain sequence"]);
}

#[test]
fn d7_a_save_refuses_any_value_that_would_not_load() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Bag {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        items: Vec<u8>,
    }
    let mut game = Game::default();
    game.state.world.spawn_batch([vec![1], vec![]].map(|items| (Bag { items },)));
    let saved =
        game.scheduler.save_game(&mut game.state, &Components::new().with_saved::<Bag>("bag"));
    assert_refused(saved, ErrorKind::InvalidValue, &["Bag", "items"]);
}
