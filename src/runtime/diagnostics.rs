//! Reads the tables into counts, snapshots and reports. It changes nothing that a game can see.

use std::{any::Any, iter};

use super::Runtime;
use crate::{
    base::site::Caller,
    report::{
        inspect::{Remaining, SequenceInfo, Snapshot, TimerInfo, WaitInfo, WaitKind},
        panic::Panic,
        problem::{Problem, ProblemKind},
        sequence_id::SequenceId,
        stats::Stats,
    },
    tables::{Key, Name, RowState, SequenceIndex, Subject, TimerId, WaitView},
    time::{Base, COUNT, Counter, Nanos, duration},
};

pub(super) fn begin_tick(rt: &mut Runtime) {
    rt.usage.polls_before_tick = rt.sim.sequences.polls();
    rt.usage.peak_waits = peak(rt).waits;
}

pub(super) fn end_tick(rt: &mut Runtime) {
    rt.usage.resumed = (rt.sim.sequences.polls() - rt.usage.polls_before_tick) as usize;
    Stats { waits: rt.usage.peak_waits, resumed: rt.usage.peak_resumed, .. } = peak(rt);

    if rt.sim.timeline.has_just_run_out() {
        rt.problems.report(Problem::new(ProblemKind::EndOfTime));
    }
    rt.watchdog.check_phases(&rt.sim.timeline, |problem| rt.problems.report(problem));
    let Some(is_newly_stuck) = rt.watchdog.check_ages(rt.sim.timeline.real_now()) else { return };
    for (index, wait) in waits_by_sequence(rt, is_newly_stuck) {
        let (name, entity) = (Some(name_of(rt, index)), rt.sim.sequences[index].owner());
        rt.problems.report(Problem {
            name,
            entity,
            ..Problem::at(ProblemKind::Stuck, wait.location)
        });
    }
}

pub(crate) fn stats(rt: &Runtime) -> Stats {
    let waits = rt.sim.waits.timed() + rt.sim.timers.timed();
    Stats { sequences: rt.sim.sequences.live(), waits, resumed: rt.usage.resumed }
}

fn peak(rt: &Runtime) -> Stats {
    let Stats { waits, resumed, .. } = stats(rt);
    let (waits, resumed) = (waits.max(rt.usage.peak_waits), resumed.max(rt.usage.peak_resumed));
    Stats { sequences: rt.sim.sequences.peak(), waits, resumed }
}

/// The name it was given, or its slot's, or its body's.
pub(super) fn name_of(rt: &Runtime, index: SequenceIndex) -> Name {
    rt.sim.metadata.name(index).cloned().unwrap_or_else(|| {
        let body = (rt.sites[rt.sim.sequences[index].site()].label.name)();
        body.trim_end_matches("::{{closure}}").into()
    })
}

fn started_at(rt: &Runtime, index: SequenceIndex) -> Caller {
    rt.sites[rt.sim.sequences[index].site()].location
}

/// Reports a problem with a sequence's name, and the call that started it.
#[cold]
pub(super) fn report_sequence(rt: &mut Runtime, kind: ProblemKind, index: SequenceIndex) {
    let problem = Problem::at(kind, started_at(rt, index));
    rt.problems.report(Problem { name: Some(name_of(rt, index)), ..problem });
}

pub(crate) fn report_timeout(rt: &mut Runtime, at: Caller) {
    if rt.watchdog.reports_timeouts {
        let name = rt.sim.run.running().some().map(|index| name_of(rt, index));
        rt.problems.report(Problem { name, ..Problem::at(ProblemKind::TimedOut, at) });
    }
}

pub(super) fn describe_panic(
    rt: &Runtime,
    index: SequenceIndex,
    payload: Box<dyn Any + Send>,
) -> Panic {
    let index = index.some();
    Panic {
        payload,
        name: index.map(|index| name_of(rt, index)),
        owner: index.and_then(|index| rt.sim.sequences[index].owner()),
        started_at: index.map(|index| started_at(rt, index)),
    }
}

pub(crate) fn snapshot(rt: &Runtime, id_of: impl Fn(Key) -> SequenceId) -> Snapshot {
    let mut waits = waits_by_sequence(rt, |_| true).into_iter().peekable();
    let sequences = rt.sim.sequences.live_keys().into_iter().map(|key @ Key { index, .. }| {
        let own_waits = iter::from_fn(|| waits.next_if(|wait| wait.0 == index));
        SequenceInfo {
            id: id_of(key),
            name: name_of(rt, index),
            owner: rt.sim.sequences[index].owner(),
            started_at: started_at(rt, index),
            age: duration(age(rt, rt.sim.sequences.started_at(index))),
            is_suspended: rt.sim.sequences[index].is_suspended(),
            tween: None,
            waits: own_waits.map(|(_, wait)| wait).collect(),
        }
    });
    let mut timers: Vec<_> = rt.sim.timers.iter().collect();
    timers.sort_unstable_by_key(|&id| rt.sim.timers.stamp(id));
    Snapshot {
        sequences: sequences.collect(),
        timers: timers.into_iter().map(|id| timer_info(rt, id)).collect(),
        stats: stats(rt),
        peak: peak(rt),
    }
}

/// The waits of live sequences whose ages pass the test, oldest sequence first.
fn waits_by_sequence(
    rt: &Runtime,
    wanted: impl Fn(Nanos) -> bool,
) -> Vec<(SequenceIndex, WaitInfo)> {
    let is_live =
        |&index: &_| rt.sim.sequences.get(index).is_some_and(|sequence| sequence.is_live());
    let (mut found, mut has_row) = (Vec::new(), vec![false; rt.sim.sequences.size()]);
    for wait in rt.sim.waits.iter().filter(|wait| wait.state.is_waiting()) {
        if let Some(index) = rt.sim.wakers.sequence_behind(wait.target).filter(is_live) {
            has_row[index.index()] = true;
            if wanted(age(rt, wait.made_at)) {
                found.push((index, wait_info(rt, &wait)));
            }
        }
    }
    for index in rt.sim.sequences.indices().filter(is_live) {
        let sequence = &rt.sim.sequences[index];
        let reasons = rt.sim.sequences.reasons(index).map(|it| (it.kind, it.location, it.since));
        let is_silent = !has_row[index.index()] && rt.sim.sequences.reasons(index).next().is_none();
        let is_ready = sequence.is_ready() || index == rt.sim.run.running();
        let kind = if is_ready { WaitKind::Ready } else { WaitKind::Foreign };
        let fallback = (kind, started_at(rt, index), sequence.polled_at());
        for (kind, location, since) in reasons.chain(is_silent.then_some(fallback)) {
            let age = age(rt, since);
            if wanted(age) {
                found.push((index, WaitInfo::new(kind, location, duration(age))));
            }
        }
    }
    found.sort_by_key(|(index, wait)| (rt.sim.sequences[*index].serial(), wait.location));
    found
}

fn age(rt: &Runtime, since: Nanos) -> Nanos {
    rt.sim.timeline.real_now().saturating_sub(since)
}

fn wait_info(rt: &Runtime, wait: &WaitView) -> WaitInfo {
    let info =
        |kind| WaitInfo::new(kind, rt.sites[wait.site].location, duration(age(rt, wait.made_at)));
    if wait.state == RowState::Watching {
        let is_of_timer = matches!(rt.sim.waits.subject(wait.id), Some(Subject::Timer(_)));
        return info(if is_of_timer { WaitKind::Timer } else { WaitKind::Despawn });
    }
    let (kind, base) = match Counter::of(wait.lane) {
        None if wait.stamp.is_last() => (WaitKind::Timeout, Base::of(wait.lane)),
        None => (WaitKind::Seconds, Base::of(wait.lane)),
        Some(Counter::Ticks) => (WaitKind::Frames, None),
        Some(Counter::LateTicks) => (WaitKind::EndOfFrame, None),
        Some(Counter::Moving(base)) => (WaitKind::GameFrames, Some(base)),
        Some(Counter::Physics(base)) => (WaitKind::PhysicsFrames, Some(base)),
    };
    let left = rt.sim.waits.left(wait.id, &rt.sim.timeline).nanos();
    WaitInfo {
        clock: base.map(|base| base.clock(wait.follows_owner)),
        remaining: Some(match Base::of(wait.lane) {
            Some(_) => Remaining::Time(duration(left)),
            None => Remaining::Frames((left / COUNT) as u32),
        }),
        is_clock_stopped: base
            .is_some_and(|base| rt.sim.timeline.is_stopped(base, rt.sim.waits.own_clock(wait.id))),
        ..info(kind)
    }
}

fn timer_info(rt: &Runtime, id: TimerId) -> TimerInfo {
    let timer = rt.sim.timers.read(id, &rt.sim.timeline);
    let site = rt.sites[timer.site];
    TimerInfo {
        name: (site.label.name)(),
        owner: timer.entity,
        started_at: site.location,
        span: duration(timer.span),
        remaining: timer.state.is_waiting().then(|| duration(timer.remaining())),
        age: duration(timer.span.saturating_sub(timer.remaining())),
        is_repeating: timer.repeats.map_or(timer.is_endless, |repeats| repeats.set > 1),
        repeats_left: timer.repeats_left(),
        clock: timer.clock,
        is_paused: timer.is_paused(),
        is_clock_stopped: rt
            .sim
            .timeline
            .is_stopped(timer.clock.base(), rt.sim.timers.own_clock(id)),
    }
}
