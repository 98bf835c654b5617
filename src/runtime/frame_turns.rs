//! The turns of frame waits (O1, step 3). They are all at the end of the frame and at depth zero, so
//! they need far less than a timed turn, and a game may have one for every entity in every frame.

use super::{
    Core, Scope, conditions,
    poll::{self, Borrowed},
    prefetch,
};
use crate::{
    list::Due,
    tables::{Target, WaitId},
};

/// Takes the turn of `first`, and of the frame waits after it, until a timed wait may have come in
/// between.
#[inline(never)]
pub(super) fn take<'a>(
    scope: &Scope<'_>,
    core: &'a Core,
    mut borrowed: Borrowed<'a>,
    first: Due,
) -> Borrowed<'a> {
    let timeline = &mut borrowed.sim.timeline;
    timeline.set_moment(timeline.frame_end());
    let mut due = first;
    loop {
        let (rt, id) = (&mut *borrowed, WaitId::new(due.row));
        prefetch::next_frame_turn(rt);
        if let Some(target) = rt.sim.waits.take_frame_turn(id, due.stamp, &rt.sim.timeline) {
            borrowed = match target.sequence() {
                Some(sequence) => poll::resume_as_is(scope, core, borrowed, sequence, Some(id)),
                None if target == Target::CONDITIONS => {
                    conditions::take_turn(scope, core, borrowed, id)
                }
                None => poll::pass_turn(core, borrowed, target),
            };
            borrowed = poll::run_until_idle(scope, core, borrowed);
            borrowed.sim.run.set_depth(0);
        }
        let Some(&next) = borrowed.sim.due.peek_swept() else { return borrowed };
        borrowed.sim.due.take_swept();
        due = next;
    }
}
