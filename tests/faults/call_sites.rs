//! The limit of 65,536 call sites costs only the caller that passes it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hecs::Entity;
use hecs_wait::{Signal, Stopped};

use crate::support::*;

/// A timer's site is its call and its marker type, so few calls can make many sites.
#[track_caller]
fn one_marker<K: 'static>(game: &Game) {
    drop(game.timer::<K>(Entity::DANGLING, HOUR));
}

macro_rules! eight_times {
    ($name:ident, $inner:ident) => {
        eight_times!($name, $inner, 0 1 2 3 4 5 6 7);
    };
    ($name:ident, $inner:ident, $($digit:literal)+) => {
        #[track_caller]
        fn $name<K: 'static>(game: &Game) {
            $($inner::<[K; $digit]>(game);)+
        }
    };
}

eight_times!(markers_8, one_marker);
eight_times!(markers_64, markers_8);
eight_times!(markers_512, markers_64);

/// 128 calls with 512 markers each.
#[rustfmt::skip]
fn use_65_536_sites(g: &Game) {
    let s = markers_512::<()>;
    s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g);
    s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g);
    s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g);
    s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g);
    s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g);
    s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g);
    s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g);
    s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g); s(g);
}

#[test]
fn only_the_sequence_at_a_new_site_ends() {
    let mut game = Game::new();
    game.scheduler.set_panic_hook(|panic| note(panic.message().unwrap()));
    let signal = Signal::new();
    let heard = signal.wait();
    game.start(|_| after(heard, "woken"));
    let mut newcomer = game.start(async move |cx| {
        cx.next_frame().await;
        signal.emit(());
        cx.seconds(1.0).await;
    });
    game.start(async |cx| {
        loop {
            cx.next_frame().await;
            note("bystander");
        }
    });
    assert!(catch_unwind(AssertUnwindSafe(|| use_65_536_sites(&game))).is_err());

    game.frames(2);
    assert_eq!(newcomer.try_take(), Some(Err(Stopped::Panicked)));
    let limit = "a scheduler tells at most 65,536 call sites apart";
    assert_eq!(notes(), [limit, "woken", "bystander", "bystander"]);
    assert_eq!(game.counts(), (1, 0));
}
