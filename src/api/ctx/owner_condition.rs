//! The wait of `until_owner`. Its closure moves to a batch, which tests it in each frame.

use std::{
    cell::RefCell,
    panic::resume_unwind,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll},
};

use hecs::{Component, PreparedQuery, World};
use slab::Slab;

use crate::{
    Clock, Wait,
    base::site::Caller,
    runtime::{
        Core, acting,
        conditions::{self, Cursor, Tests},
    },
    tables::{Condition, ConditionId, Conditions, TestPlace, Verdict},
    time::Nanos,
};

/// The closures of one type.
struct Batch<C: Component, F> {
    number: u16,
    tests: RefCell<Slab<F>>,
    query: RefCell<PreparedQuery<&'static C>>,
}

/// Runs `test` from the cursor on. It gives `None` if the owner lacks the component, or is gone.
fn run_tests(
    core: &Core,
    world: &World,
    table: &Conditions,
    cursor: &mut Cursor,
    mut test: impl FnMut(&Condition) -> Option<bool>,
) -> Verdict {
    loop {
        match run_while_found(core, table, cursor, &mut test) {
            Some(verdict) => return verdict,
            None if !world.contains(table[cursor.at].owner) => return Verdict::Skipped,
            None if !cursor.pass(&table[cursor.at]) => return Verdict::Failed,
            None => {}
        }
    }
}

/// It makes no calls of its own, so all that it needs stays in registers.
#[inline(never)]
fn run_while_found(
    core: &Core,
    table: &Conditions,
    cursor: &mut Cursor,
    test: &mut impl FnMut(&Condition) -> Option<bool>,
) -> Option<Verdict> {
    loop {
        let condition = &table[cursor.at];
        acting::act_for(core, condition.sequence().index);
        if test(condition)? {
            return Some(Verdict::Passed);
        }
        if !cursor.pass(condition) || acting::is_disturbed(core) {
            return Some(Verdict::Failed);
        }
    }
}

impl<C: Component, F: FnMut(&C) -> bool> Tests<Core> for Batch<C, F> {
    fn run(&self, core: &Core, world: &World, table: &Conditions, cursor: &mut Cursor) -> Verdict {
        let tests = &mut *self.tests.borrow_mut();
        // A view takes time for each archetype, so a few tests look their owners up instead.
        if cursor.left as usize * 4 < world.archetypes().len() + 8 {
            run_tests(core, world, table, cursor, |it| {
                Some(tests[it.test().key as usize](&*world.get::<&C>(it.owner).ok()?))
            })
        } else {
            let query = &mut *self.query.borrow_mut();
            let mut query = query.query(world);
            let view = query.view();
            if size_of::<F>() == 0 {
                // Closures that capture nothing are all alike, so one serves for them all.
                let test = &mut tests[table[cursor.at].test().key as usize];
                run_tests(core, world, table, cursor, move |it| view.get(it.owner).map(&mut *test))
            } else {
                run_tests(core, world, table, cursor, move |it| {
                    view.get(it.owner).map(&mut tests[it.test().key as usize])
                })
            }
        }
    }

    fn forget(&self, key: u32) {
        let _test = self.tests.borrow_mut().remove(key as usize);
    }

    fn shrink_to_fit(&self) {
        self.tests.borrow_mut().shrink_to_fit();
    }
}

/// Yields `None` once the test has passed. If the batch skips it, gives the closure back.
pub(super) struct OwnerCondition<C: Component, F> {
    batch: Rc<Batch<C, F>>,
    /// `NONE` once it has been removed.
    id: ConditionId,
    wait: Wait,
}

impl<C: Component, F: FnMut(&C) -> bool + 'static> OwnerCondition<C, F> {
    /// `since` is when the test first failed.
    pub fn new(core: &Rc<Core>, test: F, clock: Clock, at: Caller, since: Nanos) -> Self {
        let batch = conditions::batch(core, |number| Batch {
            number,
            tests: RefCell::default(),
            query: RefCell::default(),
        });
        let key = batch.tests.borrow_mut().insert(test) as u32;
        let (id, row) =
            conditions::add(core, TestPlace { batch: batch.number, key }, clock, at, since);
        Self { batch, id, wait: Wait::for_row(core, row) }
    }
}

impl<C: Component, F> OwnerCondition<C, F> {
    fn remove(&mut self) -> Option<(conditions::Removed, F)> {
        let removed = conditions::remove(self.wait.core(), std::mem::take(&mut self.id).some()?)?;
        let test = self.batch.tests.borrow_mut().remove(removed.test.key as usize);
        Some((removed, test))
    }
}

impl<C: Component, F> Future for OwnerCondition<C, F> {
    type Output = Option<F>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<F>> {
        let this = self.get_mut();
        if this.wait.poll_outcome(context).is_pending() {
            conditions::note_polled(this.wait.core(), this.id);
            return Poll::Pending;
        }
        let (removed, test) = this.remove().expect("`until_owner` was polled from inside a test");
        if let Some(panic) = removed.panic {
            resume_unwind(panic);
        }
        Poll::Ready((!removed.has_passed).then_some(test))
    }
}

impl<C: Component, F> Drop for OwnerCondition<C, F> {
    fn drop(&mut self) {
        if let Some(panic) = self.remove().and_then(|(removed, _)| removed.panic) {
            acting::report(self.wait.core(), panic);
        }
    }
}
