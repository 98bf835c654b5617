//! What sequences did, in order. It is per thread, so that a test's closures capture nothing.

use std::{
    cell::{Cell, RefCell},
    fmt::Display,
};

use hecs_wait::Ctx;

pub const NOTHING: [&str; 0] = [];

thread_local! {
    static FRAME: Cell<u32> = const { Cell::new(0) };
    static NOTES: RefCell<Vec<(String, u32)>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn reset() {
    FRAME.set(0);
    NOTES.take();
}

pub(super) fn next_frame() {
    FRAME.set(FRAME.get() + 1);
}

pub fn note(text: impl Display) {
    let entry = (text.to_string(), FRAME.get());
    NOTES.with_borrow_mut(|notes| notes.push(entry));
}

/// Notes a label with the sequence's moment on `cx`'s clock, as in `"hit 250ms"`.
pub fn note_time(cx: Ctx, label: impl Display) {
    note(format!("{label} {:?}", cx.elapsed()));
}

/// Takes the notes so far.
pub fn notes() -> Vec<String> {
    NOTES.take().into_iter().map(|(text, _)| text).collect()
}

/// Takes the notes so far, each with the tick that was running or last ran, as in `"hit @15"`.
pub fn timeline() -> Vec<String> {
    NOTES.take().into_iter().map(|(text, frame)| format!("{text} @{frame}")).collect()
}

/// Notes `"drop <label>"`.
pub struct NoteOnDrop(pub &'static str);

impl Drop for NoteOnDrop {
    fn drop(&mut self) {
        note(format!("drop {}", self.0));
    }
}
