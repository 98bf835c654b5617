//! How a sequence that a budget refused waits to try again.
//!
//! If all tried again in every frame, a long line would take quadratic time. So only the front of
//! the line does. The others sleep in a backlog, and one sequence, the caller, wakes them as the
//! front gets shorter. It has no owner and counts plain ticks, so it goes on even if all at the
//! front are frozen or suspended.

use std::{cell::Cell, future::poll_fn, mem, pin::Pin, rc::Rc, task::Poll};

use super::{
    Account, Spent,
    backlog::{Backlog, Group},
};
use crate::{Ctx, GameState, SequenceId, base::site::Caller, runtime::Awaiting};

/// How many more try again in the next frame than were served in this one.
const SPARE_RETRIES: usize = 64;

#[derive(Default)]
pub(super) struct Line {
    backlog: Backlog,
    /// The sequence that runs [`call_backlog`]. There is one while the backlog is not empty.
    caller: Cell<Option<SequenceId>>,
}

impl Spent {
    fn wanted_retries(self) -> usize {
        (self.items + SPARE_RETRIES).saturating_sub(self.retries)
    }
}

/// Waits for a later frame in which `cx`'s clock moves and the budget may have room.
pub(super) async fn next_try<S: GameState>(
    cx: Ctx<S>,
    account: &Rc<Account>,
    awaiting: &mut Awaiting,
    location: Caller,
) {
    if account.spent(cx).wanted_retries() > 0 || !has_caller(cx, account) {
        account.update(cx, |spent| spent.retries += 1);
    } else {
        // As if it had tried again: before the backlog's turn in this frame, or after it.
        let group = if account.spent(cx).has_called { Group::Rest } else { Group::Early };
        let mut place = account.line.backlog.join(group);
        poll_fn(|context| {
            let polled = Pin::new(&mut place).poll(context);
            if polled.is_pending() {
                awaiting.note();
            }
            polled
        })
        .await;
        if cx.dt() > 0.0 {
            return;
        }
    }
    cx.game_frames_at(1, location).await;
}

/// Starts the caller if there is none. A caller in another scheduler does not count, since that
/// scheduler may never tick.
fn has_caller<S: GameState>(cx: Ctx<S>, account: &Rc<Account>) -> bool {
    let id = account.line.caller.get().unwrap_or_else(|| {
        let duty = Duty(Rc::clone(account));
        account.update(cx, |spent| spent.has_called = true);
        cx.start_detached(|cx| call_backlog(cx, duty)).id()
    });
    account.line.caller.set(Some(id));
    cx.commands().is_running(id)
}

/// Held by the caller. It wakes the whole backlog if the caller is cancelled.
struct Duty(Rc<Account>);

impl Drop for Duty {
    fn drop(&mut self) {
        self.0.line.caller.set(None);
        self.0.line.backlog.call(usize::MAX);
    }
}

async fn call_backlog<S: GameState>(cx: Ctx<S>, duty: Duty) {
    let (account, backlog) = (&duty.0, &duty.0.line.backlog);
    cx.set_name("FrameBudget");
    while !backlog.is_empty() {
        cx.next_frame().await;
        // Doubling keeps the rounds few, and so within T4's depth.
        let mut count = account.spent(cx).wanted_retries();
        while account.spent(cx).wanted_retries() > 0 && !backlog.is_empty() {
            backlog.call(count);
            count *= 2;
            let_woken_run().await;
        }
        backlog.merge_groups();
        account.update(cx, |spent| spent.has_called = true);
    }
}

fn let_woken_run() -> impl Future<Output = ()> {
    let mut has_yielded = false;
    poll_fn(move |context| {
        if mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
}
