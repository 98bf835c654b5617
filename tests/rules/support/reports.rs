//! What the library tells the programmer: log lines, panic messages and call sites.

use std::{
    cell::RefCell,
    fs,
    panic::{AssertUnwindSafe, Location, catch_unwind},
    path::Path,
};

use log::{LevelFilter, Log, Metadata, Record};

thread_local! {
    static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

struct PerThreadLog;

impl Log for PerThreadLog {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        LINES.with_borrow_mut(|lines| lines.push(format!("{}: {}", record.level(), record.args())));
    }

    fn flush(&self) {}
}

pub(super) fn capture_log() {
    let _set_by_an_earlier_test = log::set_logger(&PerThreadLog);
    log::set_max_level(LevelFilter::Trace);
    LINES.take();
}

/// Takes the lines that this thread has logged.
pub fn logged() -> Vec<String> {
    LINES.take()
}

/// The message of the panic that `run` must raise.
#[track_caller]
pub fn panic_message<R>(run: impl FnOnce() -> R) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(run)) else { panic!("expected a panic") };
    match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().expect("a text payload").to_string(),
    }
}

/// The name of the function called at `location`, which must be in a test and not in the library.
/// Unlike a line number, it survives edits.
#[track_caller]
pub fn call_at(location: &Location<'_>) -> String {
    assert!(location.file().starts_with("tests"), "{location} is not the caller's code");
    let source = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(location.file()));
    let source = source.unwrap();
    let line = source.lines().nth(location.line() as usize - 1).unwrap();
    let call = line.chars().skip(location.column() as usize - 1);
    call.take_while(|&c| c.is_alphanumeric() || c == '_').collect()
}
