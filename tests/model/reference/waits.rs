//! T4 to T7 and O1: timed waits, frame waits and timers, and whose turn is next.

use std::task::Waker;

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

/// A wait or a timer.
pub struct Pending {
    pub until: Until,
    pub clock: Clock,
    pub entity: Option<Entity>,
    pub is_timeout: bool,
    pub creation: u64,
    pub depth: u32,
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

    /// T4, for a wait that was just made or had its clock changed.
    pub fn deepen(&mut self, wait: usize) {
        let Until::Deadline(deadline) = self.waits[wait].until else { return };
        self.waits[wait].depth = self.depth + 1;
        let is_too_deep = self.is_in_tick && self.depth >= self.max_depth;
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
            _ if self.paused => 0,
            Dial::Unscaled => ONE,
            _ => rate(self.time_scale, self.guards_on(None)),
        }
    }

    /// T6: counts one call for every wait that it counts for.
    pub fn count(&mut self, phase: Phase) {
        for wait in 0..self.waits.len() {
            let dial = self.dial_of(wait);
            let is_stopped = self.shared_rate(dial) == 0 || self.time.is_frozen(dial);
            let moves = self.time.moves(dial);
            let wait = &mut self.waits[wait];
            wait.depth = 0;
            match (&mut wait.until, phase) {
                (Until::ClockMoves, Phase::Tick(_)) if moves => wait.until = Until::StartOfThisTick,
                (Until::Count(Counted::Ticks, left), Phase::Tick(_)) => *left -= 1,
                (Until::Count(Counted::MovingTicks, left), Phase::Tick(_)) if moves => *left -= 1,
                (Until::Count(Counted::PhysicsTicks, left), Phase::Physics) if !is_stopped => {
                    *left -= 1;
                }
                (Until::Count(Counted::LateTicks, left), Phase::Late) => *left -= 1,
                _ => {}
            }
        }
    }

    /// O1: ends the wait whose turn it is, and moves to its moment and depth.
    pub fn take_turn(&mut self) -> Option<usize> {
        const AFTER_TIMED_WAITS: Nanos = Nanos::MAX;
        let due = self.waits.iter().enumerate().filter_map(|(index, wait)| {
            let offset = match wait.until {
                Until::StartOfThisTick => 0,
                Until::Deadline(deadline) if self.is_in_tick => {
                    self.time.falls_at(self.dial_of(index), deadline)?
                }
                Until::Count(_, 0) => AFTER_TIMED_WAITS,
                _ => return None,
            };
            Some((offset, wait.is_timeout, wait.creation, index))
        });
        let (offset, _, _, wait) = due.min()?;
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
