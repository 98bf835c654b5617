//! T1 to T3: what each clock reads at each point of a frame.

use std::mem;

use hecs::Entity;
use hecs_wait::Clock;

use crate::program::Seconds;

pub type Nanos = u64;

pub const NEVER: Nanos = Nanos::MAX;
const ALLOWANCE: Nanos = 50_000;

/// Scales, and the readings of scaled clocks, are kept in units of 2⁻³².
pub const ONE: u128 = 1 << 32;

/// T5: a negative or NaN span is zero, and a huge one never ends.
pub fn nanos(span: Seconds) -> Nanos {
    match (span * 1e9).round() {
        nanos if nanos >= 2_f64.powi(63) => NEVER,
        nanos if span > 0.0 => (nanos as Nanos).max(1),
        _ => 0,
    }
}

pub fn is_valid(scale: f32) -> bool {
    scale.is_finite() && scale >= 0.0
}

/// Only zero stops a clock, and no scale exceeds 2³².
pub fn rate(scale: f32, guards: impl Iterator<Item = f32>) -> u128 {
    let product = guards.fold(f64::from(scale), |product, factor| product * f64::from(factor));
    ((product * ONE as f64).round() as u128).clamp((product > 0.0).into(), ONE * ONE - 1)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dial {
    Real,
    Unscaled,
    Game,
    /// That of an entity that has been scaled. Any other goes by `Game`.
    Own(Entity),
}

impl Dial {
    pub const SHARED: [Self; 3] = [Self::Real, Self::Unscaled, Self::Game];
}

/// A shared clock over one frame.
#[derive(Clone, Default)]
struct Stretch {
    start: u128,
    /// What `max_delta` left of the frame.
    length: Nanos,
    /// Each rate, with how much of `length` had passed when it began.
    rates: Vec<(Nanos, u128)>,
    late: Late,
    has_run: bool,
}

impl Stretch {
    fn at(&self, passed: Nanos) -> u128 {
        let ends = self.rates.iter().skip(1).map(|it| it.0).chain([NEVER]);
        let moved = |(&(from, rate), to): (&(Nanos, u128), Nanos)| {
            u128::from(passed.min(to).saturating_sub(from)) * rate
        };
        self.start + self.rates.iter().zip(ends).map(moved).sum::<u128>()
    }

    /// When the present rate began, and that rate.
    fn last(&self) -> (Nanos, u128) {
        self.rates.last().copied().unwrap_or_default()
    }

    /// What a change in the allowance has added is seen only once that change has been reached.
    fn seen_at(&self, passed: Nanos) -> u128 {
        let late = self.late;
        match passed {
            _ if passed >= self.last().0 => self.at(passed) + late.distance,
            _ if passed >= self.length && late.length <= self.length => {
                self.at(self.length) + late.distance
            }
            _ => self.start,
        }
    }
}

/// The part of the last frame's allowance that came before a change of rate.
#[derive(Clone, Copy, Default)]
struct Late {
    length: Nanos,
    distance: u128,
}

pub struct OwnClock {
    pub entity: Entity,
    pub scale: f32,
    pub rate: u128,
    /// The game time at which the rate was set, and this clock's reading then.
    since: Nanos,
    start: u128,
    /// Whether it ran under an earlier rate in this frame, and in the allowance after it.
    has_run: bool,
    has_run_late: bool,
}

impl OwnClock {
    fn at(&self, game_time: Nanos) -> u128 {
        self.start + u128::from(game_time.saturating_sub(self.since)) * self.rate
    }
}

#[derive(Clone, Copy, Default)]
pub struct Moment {
    /// Real time since the start of the frame.
    pub offset: Nanos,
    /// The deadline that this moment is, which its own clock reads exactly.
    pub deadline: Option<(Dial, Nanos)>,
}

#[derive(Default)]
pub struct Time {
    pub moment: Moment,
    pub own_clocks: Vec<OwnClock>,
    dt: Nanos,
    real: Stretch,
    unscaled: Stretch,
    game: Stretch,
}

impl Time {
    pub fn advance(&mut self, dt: Nanos, max_delta: Nanos, [real, unscaled, game]: [u128; 3]) {
        let next = |last: &Stretch, rate, length| {
            let (start, changed_at) = (last.seen_at(last.length), last.last().0);
            let distance = last.seen_at(changed_at.max(last.length)) - start;
            let late = Late { length: changed_at.saturating_sub(last.length), distance };
            let has_run = length > 0 && (rate > 0 || distance > 0);
            Stretch { start, length, rates: vec![(late.length, rate)], late, has_run }
        };
        let game_time = self.shared_reading(Dial::Game, self.dt);
        for clock in &mut self.own_clocks {
            (clock.has_run, clock.has_run_late) =
                (false, clock.has_run_late && clock.since > game_time);
        }
        self.real = next(&self.real, real, dt);
        self.unscaled = next(&self.unscaled, unscaled, dt.min(max_delta));
        self.game = next(&self.game, game, dt.min(max_delta));
        (self.dt, self.moment) = (dt, Moment::default());
    }

    /// Changes shared rates inside a tick. Returns whether either differs.
    pub fn set_shared_rates(&mut self, unscaled: u128, game: u128) -> bool {
        let (passed, mut has_changed) = (self.passed(Dial::Game, self.moment.offset), false);
        for (stretch, rate) in [(&mut self.unscaled, unscaled), (&mut self.game, game)] {
            if stretch.last().1 != rate {
                stretch.rates.push((passed.max(stretch.last().0), rate));
                stretch.has_run |= stretch.length > 0 && rate > 0;
                has_changed = true;
            }
        }
        has_changed
    }

    /// Whether a new guard takes effect at the start of the frame, and whether after its end.
    pub fn guard_moment(&self, entity: Option<Entity>) -> (bool, bool) {
        let offset = self.moment.offset;
        let Some(entity) = entity else {
            let at =
                self.passed(Dial::Game, offset).max(self.game.last().0).max(self.unscaled.last().0);
            return (at == 0, at > self.game.length);
        };
        let at = self
            .shared_reading(Dial::Game, offset)
            .max(self.own_clock(entity).map_or(0, |it| it.since));
        (u128::from(at) == self.game.start / ONE, at > self.shared_reading(Dial::Game, self.dt))
    }

    pub fn go_to_end_of_frame(&mut self) {
        self.moment = Moment { offset: self.dt, deadline: None };
    }

    pub fn own_clock(&self, entity: Entity) -> Option<&OwnClock> {
        self.own_clocks.iter().find(|clock| clock.entity == entity)
    }

    pub fn dial(&self, clock: Clock, owner: Option<Entity>) -> Dial {
        match (clock, owner.and_then(|owner| self.own_clock(owner))) {
            (Clock::Real, _) => Dial::Real,
            (Clock::Unscaled, _) => Dial::Unscaled,
            (Clock::Owner, Some(own)) => Dial::Own(own.entity),
            _ => Dial::Game,
        }
    }

    /// Returns whether the clock is new or its rate differs.
    pub fn set_rate(&mut self, entity: Entity, scale: f32, rate: u128) -> bool {
        let (first, last) =
            ((self.game.start / ONE) as Nanos, self.shared_reading(Dial::Game, self.dt));
        let (now, is_new) =
            (self.shared_reading(Dial::Game, self.moment.offset), self.own_clock(entity).is_none());
        if is_new {
            let (start, has_run, has_run_late) = (u128::from(first) * ONE, false, false);
            self.own_clocks.push(OwnClock {
                entity,
                scale,
                rate: ONE,
                since: first,
                start,
                has_run,
                has_run_late,
            });
        }
        let clock = self.own_clocks.iter_mut().find(|clock| clock.entity == entity).unwrap();
        clock.scale = scale;
        if !is_new && clock.rate == rate {
            return false;
        }
        let (from, now) = (clock.since.max(first), now.max(clock.since));
        if clock.since <= last {
            clock.has_run |= mem::take(&mut clock.has_run_late);
        }
        clock.has_run |= clock.rate > 0 && from < now.min(last);
        clock.has_run_late |= clock.rate > 0 && from.max(last) < now;
        (clock.start, clock.since, clock.rate) = (clock.at(now), now, rate);
        true
    }

    pub fn remove_clock(&mut self, entity: Entity) {
        self.own_clocks.retain(|clock| clock.entity != entity);
        self.moment.deadline.take_if(|(dial, _)| *dial == Dial::Own(entity));
    }

    fn stretch(&self, dial: Dial) -> &Stretch {
        match dial {
            Dial::Real => &self.real,
            Dial::Unscaled => &self.unscaled,
            Dial::Game | Dial::Own(_) => &self.game,
        }
    }

    fn own(&self, dial: Dial) -> Option<&OwnClock> {
        if let Dial::Own(entity) = dial { self.own_clock(entity) } else { None }
    }

    pub fn is_frozen(&self, dial: Dial) -> bool {
        self.own(dial).is_some_and(|own| own.rate == 0)
    }

    /// T5: whether a clock is running as the frame begins.
    pub fn is_running(&self, dial: Dial) -> bool {
        self.stretch(dial).has_run && !self.is_frozen(dial)
    }

    /// T6: whether a clock moves at all in this frame.
    pub fn moves(&self, dial: Dial) -> bool {
        let stretch = self.stretch(dial);
        let (first, last) = ((stretch.start / ONE) as Nanos, self.shared_reading(dial, self.dt));
        let own_moves = |own: &OwnClock| {
            own.has_run
                || own.since <= last && own.has_run_late
                || own.rate > 0 && (own.since <= first || own.since < last)
        };
        stretch.seen_at(stretch.length) > stretch.start && self.own(dial).is_none_or(own_moves)
    }

    fn passed(&self, dial: Dial, offset: Nanos) -> Nanos {
        (u128::from(offset) * u128::from(self.stretch(dial).length) / u128::from(self.dt.max(1)))
            as Nanos
    }

    fn shared_reading(&self, dial: Dial, offset: Nanos) -> Nanos {
        (self.stretch(dial).seen_at(self.passed(dial, offset)) / ONE) as Nanos
    }

    pub fn now(&self, dial: Dial) -> Nanos {
        match (self.moment.deadline, self.own(dial)) {
            (Some((exact, deadline)), _) if exact == dial => deadline,
            (_, Some(own)) => (own.at(self.now(Dial::Game)) / ONE) as Nanos,
            (_, None) => self.shared_reading(dial, self.moment.offset),
        }
    }

    fn has_reached(&self, dial: Dial, deadline: Nanos, offset: Nanos) -> bool {
        let shared = self.shared_reading(dial, offset);
        match self.own(dial) {
            Some(own) => shared >= own.since && own.at(shared) / ONE >= deadline.into(),
            None => shared >= deadline,
        }
    }

    /// The first offset at which a clock has reached a deadline, if that is in this frame.
    pub fn falls_at(&self, dial: Dial, deadline: Nanos) -> Option<Nanos> {
        let (mut low, mut high) = (self.moment.offset, self.dt + ALLOWANCE);
        if !self.stretch(dial).has_run || !self.has_reached(dial, deadline, high) {
            return None;
        }
        while low < high {
            let middle = low.midpoint(high);
            if self.has_reached(dial, deadline, middle) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        Some(low)
    }
}
