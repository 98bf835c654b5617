use std::{borrow::Cow, cmp::Reverse, panic::Location};

use foldhash::HashMap;
use hecs::Entity;

use super::{Remaining, Snapshot, WaitInfo, WaitKind};

/// One row of the inspector's table: the waits at one line, of sequences that have the same name
/// and were started at the same place.
///
/// A sequence that awaits several things is in one group for each. Timers form groups too. Their
/// wait is of kind [`WaitKind::Timer`], at the line that made them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// The name of the sequences, or of the timers' marker type.
    pub name: Cow<'static, str>,
    /// Where they were started.
    pub started_at: &'static Location<'static>,
    /// The owner, if all have the same one.
    pub owner: Option<Entity>,
    /// Their wait, with the greatest age and the least remaining among them.
    pub wait: WaitInfo,
    /// How many there are.
    pub count: usize,
    /// How many of them are suspended.
    pub suspended: usize,
    /// How many of them are timers that have been paused, or tweens at speed zero.
    pub paused: usize,
    /// How many of them are tweens that run backwards.
    pub reversed: usize,
    /// How many of them wait on a stopped clock.
    pub stopped: usize,
}

impl Group {
    fn absorb(&mut self, other: &Self) {
        self.owner = self.owner.filter(|_| self.owner == other.owner);
        self.wait.age = self.wait.age.max(other.wait.age);
        self.wait.remaining = self.wait.remaining.into_iter().chain(other.wait.remaining).min();
        self.wait.is_clock_stopped &= other.wait.is_clock_stopped;
        self.count += other.count;
        self.suspended += other.suspended;
        self.paused += other.paused;
        self.reversed += other.reversed;
        self.stopped += other.stopped;
    }
}

impl Snapshot {
    /// Groups the waits and timers by call site, so that 5,000 effects are one entry. The largest
    /// group comes first.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// for _ in 0..100 {
    ///     scheduler.start(&mut world, |cx| cx.seconds(1.0));
    /// }
    /// assert_eq!(scheduler.inspect().groups()[0].count, 100);
    /// ```
    pub fn groups(&self) -> Vec<Group> {
        let single = |name, started_at, owner, is_suspended: bool, wait: WaitInfo| {
            let (suspended, stopped) = (is_suspended.into(), wait.is_clock_stopped.into());
            Group {
                name,
                started_at,
                owner,
                wait,
                count: 1,
                suspended,
                paused: 0,
                reversed: 0,
                stopped,
            }
        };
        let waits = self.sequences.iter().flat_map(|it| {
            let speed = it.tween.map_or(1.0, |tween| tween.speed);
            let group = move |&wait| Group {
                paused: (speed == 0.0).into(),
                reversed: (speed < 0.0).into(),
                ..single(it.name.clone(), it.started_at, it.owner, it.is_suspended, wait)
            };
            it.waits.iter().map(group)
        });
        let timers = self.timers.iter().map(|timer| {
            let wait = WaitInfo {
                clock: Some(timer.clock),
                remaining: timer.remaining.map(Remaining::Time),
                is_clock_stopped: timer.is_clock_stopped,
                ..WaitInfo::new(WaitKind::Timer, timer.started_at, timer.age)
            };
            let group = single(timer.name.into(), timer.started_at, Some(timer.owner), false, wait);
            Group { paused: timer.is_paused.into(), ..group }
        });

        let (mut groups, mut places) = (Vec::<Group>::new(), HashMap::default());
        for one in waits.chain(timers) {
            let key = (
                one.name.clone(),
                one.started_at,
                one.wait.location,
                one.wait.kind,
                one.wait.clock,
            );
            let place = *places.entry(key).or_insert(groups.len());
            match groups.get_mut(place) {
                Some(group) => group.absorb(&one),
                None => groups.push(one),
            }
        }
        groups.sort_by_key(|group| Reverse(group.count));
        groups
    }
}
