//! The scheduler's data. Each table keeps its fields private and its own invariants, calls no
//! other table, and returns what happened. Only `runtime` combines them.
//!
//! `Waits` and `Timers` are both built on `Rows`. Tables may name each other's ids.

mod clock_queues;
mod conditions;
mod cosmetics;
mod due_queue;
mod entities;
mod guards;
mod key;
mod loading;
mod metadata;
mod numbering;
mod problems;
mod retries;
mod row;
mod row_key;
mod rows;
mod run_queue;
mod scale_scan;
mod sequences;
#[cfg(test)]
mod tests;
mod timer_kinds;
mod timers;
mod tweens;
mod waits;
mod wakers;
mod watchdog;

pub(crate) use clock_queues::Turn;
pub(crate) use conditions::{Condition, ConditionId, Conditions, LastGroup, TestPlace, Verdict};
pub(crate) use cosmetics::{Cosmetics, PlainGuard};
pub(crate) use due_queue::{DueQueue, WINDOW};
pub(crate) use entities::{Entities, EntitiesCopy, HookNumber};
pub(crate) use guards::Guards;
pub(crate) use key::{InSequences, Key, SequenceIndex};
pub(crate) use loading::LoadingTimers;
pub(crate) use metadata::{Metadata, Name, Slot};
pub(crate) use numbering::Numbering;
pub(crate) use problems::Problems;
pub(crate) use retries::{Retried, Retries};
pub(crate) use row::{RowState, Stamp, Stamps, TieBreak};
pub(crate) use row_key::RowKey;
pub(crate) use rows::{Left, Retimed, Route, Unarmed};
pub(crate) use run_queue::{Action, RunQueue, RunQueueCopy};
pub(crate) use scale_scan::{ScaleScan, ScaleScanCopy};
pub(crate) use sequences::{Polled, Reason, Sequences, SequencesCopy};
pub(crate) use timer_kinds::{ExpiredCopy, KindId, TimerCode, TimerKind, TimerKinds};
pub(crate) use timers::{Repeats, TimerGeneration, TimerId, TimerState, Timers, TimersCopy};
pub(crate) use tweens::{Awaiter, RowPlace, TweenId, Tweens};
pub(crate) use waits::{Request, Subject, WaitId, WaitView, Waits, WaitsCopy};
pub(crate) use wakers::{Target, Wakers};
pub(crate) use watchdog::Watchdog;
