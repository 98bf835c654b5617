//! T4 to T7 and O1: timed waits, frame waits and timers, and whose turn is next.

use std::{mem, task::Waker};

use hecs::Entity;
use hecs_wait::{Clock, Stopped};

use super::{
    state::State,
    time::{Dial, Moment, NEVER, Nanos, ONE, rate},
    timers::TimerSpec,
};
use crate::program::Phase;

#[derive(Clone, Copy, PartialEq)]
pub enum Counted {
    Ticks,
    MovingTicks,
    PhysicsTicks,
    LateTicks,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    Deadline(Nanos),
    /// The start of the next tick in which its clock moves.
    ClockMoves,
    StartOfThisTick,
    /// A paused timer, with what it has left. `None` if it is to wait until its clock moves.
    Resumed(Option<Nanos>),
    Count(Counted, u32),
    Expiry(usize),
    Despawn(Entity),
    Ended(Result<(), Stopped>),
    Dropped,
}

/// T4: what the running tick has done towards its limit.
#[derive(Default)]
pub struct Turns {
    /// Of the waits and periods that began in it.
    new: u32,
    /// Of the other timers.
    older: u32,
    has_rate_changed: bool,
    is_cut_short: bool,
}

/// A wait or a timer.
pub struct Pending {
    pub until: Until,
    pub clock: Clock,
    pub entity: Option<Entity>,
    pub is_timeout: bool,
    pub creation: u64,
    pub depth: u32,
    /// It, or its period, began in the running tick.
    pub is_new: bool,
    /// It was made in the running tick, before that was counted.
    pub is_from_this_tick: bool,
    pub timer: Option<TimerSpec>,
    pub waker: Option<Waker>,
}

impl Pending {
    pub fn is_timed(&self) -> bool {
        matches!(
            self.until,
            Until::Deadline(_) | Until::ClockMoves | Until::StartOfThisTick | Until::Resumed(_)
        )
    }
}

impl State {
    pub fn next_creation(&mut self) -> u64 {
        self.last_creation += 1;
        self.last_creation
    }

    pub fn add_wait(&mut self, clock: Clock, until: Until) -> usize {
        let (creation, entity) = (self.next_creation(), self.owner());
        let (is_timeout, depth, timer, waker) = (false, 0, None, None);
        self.waits.push(Pending {
            until,
            clock,
            entity,
            is_timeout,
            creation,
            depth,
            is_new: true,
            is_from_this_tick: self.is_before_count,
            timer,
            waker,
        });
        self.waits.len() - 1
    }

    pub fn dial_of(&self, wait: usize) -> Dial {
        self.time.dial(self.waits[wait].clock, self.waits[wait].entity)
    }

    pub fn count_from_now(&mut self, wait: usize, span: Nanos) {
        let deadline = self.time.now(self.dial_of(wait)).saturating_add(span);
        self.waits[wait].until =
            if span == 0 { Until::ClockMoves } else { Until::Deadline(deadline) };
        self.deepen(wait);
    }

    /// T4, for a wait that was just made or moved to another clock.
    pub fn deepen(&mut self, wait: usize) {
        let Until::Deadline(deadline) = self.waits[wait].until else { return };
        self.waits[wait].is_new |= self.waits[wait].timer.is_some();
        let is_short = self.time_left(wait) < 1_000_000;
        self.waits[wait].depth = if is_short { self.depth + 1 } else { 0 };
        let is_too_deep = is_short && self.is_in_tick && self.depth >= self.max_depth;
        if is_too_deep && self.time.falls_at(self.dial_of(wait), deadline).is_some() {
            self.waits[wait].until = Until::ClockMoves;
        }
    }

    pub fn time_left(&self, wait: usize) -> Nanos {
        match self.waits[wait].until {
            Until::Resumed(left) => left.unwrap_or(0),
            Until::Deadline(NEVER) => NEVER,
            Until::Deadline(deadline) => deadline.saturating_sub(self.time.now(self.dial_of(wait))),
            _ => 0,
        }
    }

    pub fn shared_rate(&self, dial: Dial) -> u128 {
        match dial {
            Dial::Real => ONE,
            _ if self.paused || self.turns.is_cut_short => 0,
            Dial::Unscaled => ONE,
            _ => rate(self.time_scale, self.guards_on(None)),
        }
    }

    /// T1: a change of the pause, the time scale or a global guard.
    pub fn apply_shared_rates(&mut self) {
        let (unscaled, game) = (self.shared_rate(Dial::Unscaled), self.shared_rate(Dial::Game));
        if self.is_in_tick && self.time.set_shared_rates(unscaled, game) {
            self.forget_depths();
        }
    }

    pub fn forget_depths(&mut self) {
        self.waits.iter_mut().for_each(|wait| wait.depth = 0);
        self.turns.has_rate_changed = true;
    }

    pub fn forget_turns(&mut self) {
        self.waits.iter_mut().for_each(|wait| (wait.depth, wait.is_new) = (0, false));
        self.turns = Turns::default();
    }

    /// T4: returns whether the tick's limit leaves this timed wait its turn.
    fn admit(&mut self, wait: usize) -> bool {
        let (Pending { is_new, clock, timer, .. }, turns) = (&self.waits[wait], &mut self.turns);
        let (is_new, is_real) = (*is_new, *clock == Clock::Real);
        turns.new += u32::from(is_new);
        turns.older += u32::from(!is_new && timer.is_some());
        self.is_undecided |=
            turns.has_rate_changed && turns.older > 0 && turns.new + turns.older > self.max_turns;
        if turns.new <= self.max_turns {
            return true;
        }
        turns.is_cut_short = true;
        self.time.set_shared_rates(0, 0);
        if is_real && is_new {
            self.waits[wait].until = Until::ClockMoves;
        }
        is_real && !is_new
    }

    /// T5: as a tick begins.
    pub fn admit_overdue(&mut self) {
        for wait in 0..self.waits.len() {
            if self.waits[wait].until == Until::ClockMoves
                && self.time.is_running(self.dial_of(wait))
            {
                self.waits[wait].until = Until::StartOfThisTick;
            }
        }
    }

    /// T6: counts one call for every wait that it counts for. A tick is counted after its second step.
    pub fn count(&mut self, phase: Phase) {
        for wait in 0..self.waits.len() {
            let dial = self.dial_of(wait);
            let is_stopped = self.shared_rate(dial) == 0 || self.time.is_frozen(dial);
            let moves = self.time.moves(dial);
            let wait = &mut self.waits[wait];
            match (&mut wait.until, phase) {
                (_, Phase::Tick(_)) if mem::take(&mut wait.is_from_this_tick) => {}
                (Until::Count(Counted::Ticks, left), Phase::Tick(_)) => *left -= 1,
                (Until::Count(Counted::MovingTicks, left), Phase::Tick(_)) if moves => *left -= 1,
                (Until::Count(Counted::PhysicsTicks, left), Phase::Physics) if !is_stopped => {
                    *left -= 1
                }
                (Until::Count(Counted::LateTicks, left), Phase::Late) => *left -= 1,
                _ => {}
            }
        }
        self.is_before_count = false;
    }

    /// O1: ends the wait whose turn it is, and moves to its moment and depth.
    pub fn take_turn(&mut self) -> Option<usize> {
        const AFTER_TIMED_WAITS: Nanos = Nanos::MAX;
        let due = self.waits.iter().enumerate().filter_map(|(index, wait)| {
            let offset = match wait.until {
                Until::StartOfThisTick => 0,
                Until::Deadline(_) if self.turns.is_cut_short && wait.clock != Clock::Real => {
                    return None;
                }
                Until::Deadline(deadline) if self.is_in_tick => {
                    self.time.falls_at(self.dial_of(index), deadline)?
                }
                Until::Count(_, 0) => AFTER_TIMED_WAITS,
                _ => return None,
            };
            Some((offset, wait.is_timeout, wait.creation, index))
        });
        let (offset, _, _, wait) = due.min()?;
        if offset != AFTER_TIMED_WAITS && !self.admit(wait) {
            if self.waits[wait].until == Until::StartOfThisTick {
                self.waits[wait].until = Until::ClockMoves;
            }
            return self.take_turn();
        }
        match self.waits[wait].until {
            Until::Deadline(deadline) => {
                self.time.moment =
                    Moment { offset, deadline: Some((self.dial_of(wait), deadline)) };
            }
            Until::StartOfThisTick => self.time.moment = Moment::default(),
            _ => self.time.go_to_end_of_frame(),
        }
        self.depth = self.waits[wait].depth;
        self.waits[wait].until = Until::Ended(Ok(()));
        Some(wait)
    }

    /// Ends the waits for an expiry or a despawn, in creation order.
    pub fn announce(&mut self, event: Until, outcome: Result<(), Stopped>) {
        for wait in 0..self.waits.len() {
            if self.waits[wait].until == event {
                self.waits[wait].until = Until::Ended(outcome);
                let waker = self.waits[wait].waker.take();
                self.notify(waker);
            }
        }
    }
}
