//! Interrupting one await, and ending a group of sequences.

use std::{future::ready, thread};

use hecs_wait::{Stopped, Token};

use crate::support::*;

#[test]
fn a_token_is_cancelled_once_for_all_its_clones() {
    let token = Token::default();
    drop(token.clone());
    assert!(!token.is_cancelled());
    let clone = token.clone();
    thread::spawn(move || clone.cancel()).join().unwrap();
    token.cancel();
    assert!(token.is_cancelled());
}

#[test]
fn a_guard_drops_its_future_and_the_sequence_goes_on() {
    let mut game = Game::new();
    let token = Token::new();
    let held = token.clone();
    game.start(async move |cx| {
        let mut guarded = Box::pin(held.guard(linger(cx, "inner")));
        note(format!("{:?}", (&mut guarded).await));
    });
    game.frames(1);
    token.cancel();
    assert_eq!(notes(), NOTHING);
    game.frames(1);
    assert_eq!(notes(), ["drop inner", "Err(Cancelled)"]);
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn dropping_every_token_cancels_nothing() {
    let mut game = Game::new();
    let mut guarded = game.start(|cx| Token::new().guard(cx.frames(2)));
    game.start(|cx| after(cx.frames(2), "member")).cancel_with(&Token::new());
    game.frames(2);
    assert_eq!(guarded.try_take(), Some(Ok(Ok(()))));
    assert_eq!(notes(), ["member"]);
}

#[test]
fn o2_a_guard_takes_the_cancellation_if_both_are_ready() {
    let mut game = Game::new();
    let mut outcomes = game.start(async |_| {
        let token = Token::new();
        let before = token.guard(ready(7)).await;
        token.cancel();
        [before, token.guard(ready(7)).await, token.guard(async { panic!("polled") }).await]
    });
    let cancelled = Err(Stopped::Cancelled);
    assert_eq!(outcomes.try_take(), Some(Ok([Ok(7), cancelled, cancelled])));
}

#[test]
fn a_token_ends_its_group_and_what_the_group_started() {
    let mut game = Game::new();
    let (scene, prop) = (Token::new(), game.entity());
    let token = scene.clone();
    game.start(async move |cx| {
        cx.start(|cx| linger(cx, "started before joining"));
        cx.cancel_with(&token);
        cx.start(async |cx| drop(cx.start(|cx| linger(cx, "grandchild"))));
        cx.start_on(prop, |cx| linger(cx, "on an entity"));
        cx.spawn((), |cx| linger(cx, "spawned"));
        cx.start_detached(|cx| linger(cx, "detached"));
        cx.commands().queue_on(prop, |cx| linger(cx, "queued"));
        linger(cx, "root").await;
    });
    game.frames(1);
    scene.cancel();
    assert_eq!(game.stats().sequences, 3);
    game.frames(1);
    assert_eq!(notes(), ["drop root", "drop on an entity", "drop spawned", "drop grandchild"]);
}

#[test]
fn e1_a_member_never_runs_again_even_if_it_was_due_in_the_same_tick() {
    let mut game = Game::new();
    let scene = Token::new();
    let token = scene.clone();
    game.start(async move |cx| {
        cx.seconds(ms(5)).await;
        token.cancel();
    });
    let mut member = game.start(|cx| after(cx.seconds(ms(5)), "ran")).cancel_with(&scene);
    game.frames(1);
    assert_eq!((member.try_take(), notes().len()), (Some(Err(Stopped::Cancelled)), 0));
}

#[test]
fn joining_a_cancelled_token_ends_the_sequence() {
    let mut game = Game::new();
    let scene = Token::new();
    scene.cancel();
    assert!(game.queue(async |_| note("queued")).cancel_with(&scene).is_finished());
    game.start(async move |cx| {
        cx.cancel_with(&scene);
        cx.start(async |_| note("child"));
        note("runs on");
        after(cx.next_frame(), "resumed").await;
    });
    game.frames(2);
    assert_eq!(notes(), ["runs on"]);
}

#[test]
fn any_of_several_tokens_ends_a_sequence_and_its_children() {
    for cancelled in 0..2 {
        let mut game = Game::new();
        let tokens = [Token::new(), Token::new()];
        let parent = game.queue(async |cx| cx.start(|cx| linger(cx, "child")).await);
        let parent = parent.cancel_with(&tokens[0]).cancel_with(&tokens[1]).cancel_with(&tokens[0]);
        game.frames(1);
        tokens[cancelled].cancel();
        game.frames(1);
        assert!(parent.is_finished());
        assert_eq!(notes(), ["drop child"]);
    }
}

#[test]
fn e2_a_token_does_not_reach_past_a_member_that_has_ended() {
    let mut game = Game::new();
    let (old_scene, new_scene) = (Token::new(), Token::new());
    drop(game.start(|cx| cx.next_frame()).cancel_with(&old_scene));
    game.frames(1);
    let mut finished = game.start(async |_| 7).cancel_with(&old_scene);
    assert_eq!(finished.try_take(), Some(Ok(7)));
    game.queue(async |cx| drop(cx.start(|cx| after(cx.next_frame(), "heir's child"))))
        .cancel_with(&new_scene);
    old_scene.cancel();
    game.frames(2);
    assert_eq!(notes(), ["heir's child"]);
}

#[test]
fn joining_one_token_again_and_again_takes_no_memory() {
    let (mut game, scene) = (Game::new(), Token::new());
    let token = scene.clone();
    game.start(async move |cx| {
        loop {
            cx.cancel_with(&token);
            cx.next_frame().await;
        }
    });
    game.frames(10);
    assert_eq!(allocation_counter::measure(|| game.frames(100)).count_total, 0);
    scene.cancel();
    assert_eq!(game.stats().sequences, 0);
}
