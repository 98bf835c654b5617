//! Rebuilds a sequence's future by replaying its record.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
    task::{Context, Waker},
};

use crate::{
    durable::{
        error::{Error, ErrorKind},
        sequence::{BodyName, Divergence, Mode, REPLAYED, Sequence, diverge},
        store::Store,
    },
    raw::Pooled,
    runtime::Core,
};

/// A future that has been rebuilt from its record. Dropping it has no effect on the game.
pub(in crate::durable) struct Rebuilt {
    pub sequence: Rc<Sequence>,
    pub task: Pooled,
}

/// Replays a sequence that has been given a record. It changes neither the tables nor the game, so
/// a failure leaves nothing to undo. Call it within a scope that lends no state.
///
/// # Errors
/// If the replay diverges or panics. The error names the body.
pub(in crate::durable) fn rebuild(
    core: &Core,
    store: &Store,
    sequence: Rc<Sequence>,
    mode: Mode,
) -> Result<Rebuilt, Error> {
    let (body, has_run, mut held) = {
        let record = &sequence.state().record;
        (record.body, record.has_run, 0)
    };
    sequence.state().record.for_each_held(|_, _| held += 1);
    let make_task = Rc::clone(&store.bodies()[body].make_task);
    let name = BodyName { name: store.bodies()[body].name, version: store.bodies()[body].version };
    REPLAYED.set(name);
    let mut task = None;
    sequence.mode.set(mode);
    let replayed = catch_unwind(AssertUnwindSafe(|| {
        let task = task.insert(make_task(core, &sequence));
        if has_run {
            let _pending = task.get().poll(&mut Context::from_waker(Waker::noop()));
        }
        if sequence.state().holders != held {
            diverge("it holds other waits than it did");
        }
    }));
    sequence.mode.set(Mode::Discarded);
    store.probe.renew_if_used();
    let payload = match (replayed, task) {
        (Ok(()), Some(task)) => return Ok(Rebuilt { sequence, task }),
        (replayed, task) => {
            task.into_iter().for_each(discard);
            replayed.err()
        }
    };
    let how = payload.as_ref().and_then(|it| it.downcast_ref::<Divergence>());
    let (kind, how) = how.map_or((ErrorKind::ReplayFailed, "it panics"), |it| (it.0, &it.1));
    Err(Error::new(kind, name.describe_divergence(how)))
}

/// Drops the task of a sequence in [`Mode::Discarded`]. A panic in its destructors is ignored.
pub(in crate::durable) fn discard(task: Pooled) {
    let _panic = catch_unwind(AssertUnwindSafe(|| drop(task)));
}
