//! T7 and T8: timers and their controls.

use std::time::Duration;

use hecs::Entity;
use hecs_wait::{Clock, Stopped};

use super::{
    state::State,
    time::{NEVER, Nanos, nanos},
    waits::Until,
};
use crate::{
    backend::TimerView,
    program::{Seconds, TimerKind, TimerOp},
};

#[derive(Clone, Copy)]
pub struct TimerSpec {
    pub kind: TimerKind,
    span: Nanos,
    /// Whether `set_remaining` gave it more than its span. Otherwise it never shows more.
    is_extended: bool,
    /// The count that a restart restores. `None` is endless.
    repeats: Option<u32>,
    repeats_left: Option<u32>,
    is_paused: bool,
}

impl State {
    pub fn timer(&self, entity: Entity, kind: TimerKind) -> Option<usize> {
        self.waits.iter().position(|wait| {
            let is_live = wait.entity == Some(entity) && wait.until != Until::Dropped;
            is_live && wait.timer.is_some_and(|spec| spec.kind == kind)
        })
    }

    fn spec(&mut self, timer: usize) -> &mut TimerSpec {
        self.waits[timer].timer.as_mut().unwrap()
    }

    pub fn set_timer(&mut self, entity: Entity, kind: TimerKind, span: Seconds, is_endless: bool) {
        self.drop_timer(entity, kind);
        let timer = self.add_wait(Clock::Owner, Until::ClockMoves);
        let (span, repeats) = (nanos(span), (!is_endless).then_some(1));
        self.waits[timer].entity = Some(entity);
        self.waits[timer].timer = Some(TimerSpec {
            kind,
            span,
            is_extended: false,
            repeats,
            repeats_left: repeats,
            is_paused: false,
        });
        self.count_from_now(timer, span);
    }

    pub fn drop_timer(&mut self, entity: Entity, kind: TimerKind) {
        if let Some(timer) = self.timer(entity, kind) {
            self.waits[timer].until = Until::Dropped;
            self.expired.retain(|&expired| expired != timer);
            self.announce(Until::Expiry(timer), Err(Stopped::Cancelled));
        }
    }

    pub fn control_timer(&mut self, timer: usize, op: TimerOp) {
        let is_finished = !self.waits[timer].is_timed();
        let TimerSpec { span, repeats, is_paused, .. } = *self.spec(timer);
        match op {
            TimerOp::Restart(new_span) => {
                let span = new_span.map_or(span, nanos);
                (self.spec(timer).span, self.spec(timer).repeats_left) = (span, repeats);
                self.waits[timer].creation = self.next_creation();
                self.arm(timer, span);
            }
            TimerOp::SetRemaining(left) => {
                if is_finished {
                    self.spec(timer).repeats_left = Some(1);
                }
                self.waits[timer].creation = self.next_creation();
                self.arm(timer, nanos(left));
            }
            TimerOp::SetRepeats(count) => {
                self.spec(timer).repeats_left = Some(count);
                if count == 0 {
                    return self.finish(timer);
                }
                self.spec(timer).repeats = Some(count);
                if is_finished {
                    self.arm(timer, span);
                }
            }
            TimerOp::SetSpan(new) if nanos(new) != span => {
                let (new, left) = (nanos(new), self.time_left(timer));
                self.spec(timer).span = new;
                let scaled = match (left, span, new) {
                    (0, ..) | (_, 0, _) => left,
                    (NEVER, NEVER, _) | (_, _, NEVER) => new,
                    (NEVER, ..) => NEVER,
                    _ => (u128::from(left) * u128::from(new))
                        .div_ceil(span.into())
                        .try_into()
                        .ok()
                        .filter(|&it| it < 1 << 63)
                        .unwrap_or(NEVER),
                };
                let is_extended = self.spec(timer).is_extended && (left == 0 || scaled > new);
                if left > 0 {
                    self.arm(timer, scaled);
                } else if !is_finished && !is_paused {
                    self.run_on(timer, self.left_to_run(timer));
                }
                self.spec(timer).is_extended = is_extended;
            }
            TimerOp::Pause if !is_finished && !is_paused => {
                self.waits[timer].until = Until::Resumed(self.left_to_run(timer));
                self.spec(timer).is_paused = true;
            }
            TimerOp::Resume => {
                self.spec(timer).is_paused = false;
                if let Until::Resumed(left) = self.waits[timer].until {
                    self.run_on(timer, left);
                }
            }
            TimerOp::SetClock(clock) if clock != self.waits[timer].clock => {
                let left = self.left_to_run(timer);
                self.waits[timer].clock = clock;
                if !is_finished && !is_paused {
                    self.run_on(timer, left);
                }
            }
            TimerOp::Pause | TimerOp::SetClock(_) | TimerOp::SetSpan(_) => {}
        }
    }

    fn finish(&mut self, timer: usize) {
        self.waits[timer].until = Until::Ended(Ok(()));
        self.spec(timer).is_paused = false;
        self.announce(Until::Expiry(timer), Err(Stopped::Cancelled));
    }

    /// Zero for a timer that is due at this very moment, and `None` for one whose span was zero.
    fn left_to_run(&self, timer: usize) -> Option<Nanos> {
        matches!(self.waits[timer].until, Until::Deadline(_)).then(|| self.time_left(timer))
    }

    fn run_on(&mut self, timer: usize, left: Option<Nanos>) {
        let now = self.time.now(self.dial_of(timer));
        self.waits[timer].until =
            left.map_or(Until::ClockMoves, |left| Until::Deadline(now.saturating_add(left)));
        self.deepen(timer);
    }

    /// Gives a timer this much to run, which a paused one keeps for later.
    fn arm(&mut self, timer: usize, left: Nanos) {
        let spec = self.spec(timer);
        spec.is_extended = left > spec.span;
        if spec.is_paused {
            self.waits[timer].until = Until::Resumed((left > 0).then_some(left));
        } else {
            self.count_from_now(timer, left);
        }
    }

    /// All that a timer's expiry does before its handlers run.
    pub fn expire(&mut self, timer: usize) {
        self.expired.push(timer);
        let spec = self.spec(timer);
        spec.repeats_left = spec.repeats_left.map(|left| left - 1);
        if spec.repeats_left != Some(0) {
            let period = spec.span;
            self.arm(timer, period);
        }
        self.announce(Until::Expiry(timer), Ok(()));
    }

    pub fn view(&self, timer: usize) -> TimerView {
        let duration =
            |time| if time == NEVER { Duration::MAX } else { Duration::from_nanos(time) };
        let (spec, is_finished) = (self.waits[timer].timer.unwrap(), !self.waits[timer].is_timed());
        TimerView {
            span: duration(spec.span),
            remaining: duration(self.time_left(timer).min(if spec.is_extended {
                NEVER
            } else {
                spec.span
            })),
            repeats_left: spec.repeats_left,
            is_paused: spec.is_paused,
            is_finished,
        }
    }
}
