//! A game that lives in a thread-local can save as its thread ends.

use std::{
    cell::RefCell,
    sync::mpsc::{Sender, channel},
    thread,
};

use hecs::Entity;

use crate::support::{Format, Game, ms};

struct SavesWhenDropped(Game, Sender<Vec<Entity>>);

impl Drop for SavesWhenDropped {
    fn drop(&mut self) {
        let mut loaded = self.0.reloaded(Format::JsonRows);
        loaded.scheduler.start(&mut loaded.world, |cx| cx.seconds(1.0));
        loaded.tick(ms(10));
        self.1.send(loaded.expired()).unwrap();
    }
}

thread_local! {
    static GAME: RefCell<Option<SavesWhenDropped>> = const { RefCell::new(None) };
}

#[test]
fn saving_loading_and_ticking_work_in_a_thread_locals_destructor() {
    let (sender, expired) = channel();
    let play = move || {
        // Thread-locals that are first used after this one are destroyed before it.
        GAME.with_borrow_mut(|slot| {
            let game = &mut slot.insert(SavesWhenDropped(Game::default(), sender)).0;
            let bomb = game.fuse(ms(10));
            game.reloaded(Format::JsonRows).tick(ms(1));
            bomb
        })
    };
    let bomb = thread::spawn(play).join().unwrap();
    assert_eq!(expired.recv().unwrap(), [bomb]);
}
