//! T1 to T3: what each clock reads at each point of a frame.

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
#[derive(Clone, Copy, Default)]
struct Stretch {
    start: u128,
    rate: u128,
    /// What `max_delta` left of the frame.
    length: Nanos,
}

pub struct OwnClock {
    pub entity: Entity,
    pub rate: u128,
    /// The game time at which the rate was set, and this clock's reading then.
    since: Nanos,
    start: u128,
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
        let next = |last: Stretch, rate, length| Stretch {
            start: last.start + u128::from(last.length) * last.rate,
            rate,
            length,
        };
        self.real = next(self.real, real, dt);
        self.unscaled = next(self.unscaled, unscaled, dt.min(max_delta));
        self.game = next(self.game, game, dt.min(max_delta));
        (self.dt, self.moment) = (dt, Moment::default());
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

    pub fn set_rate(&mut self, entity: Entity, rate: u128) {
        let since = self.now(Dial::Game);
        let start = self.own_clock(entity).map_or(u128::from(since) * ONE, |it| it.at(since));
        self.own_clocks.retain(|clock| clock.entity.id() != entity.id());
        self.own_clocks.push(OwnClock { entity, rate, since, start });
    }

    pub fn remove_clock(&mut self, entity: Entity) {
        self.own_clocks.retain(|clock| clock.entity != entity);
        self.moment.deadline.take_if(|(dial, _)| *dial == Dial::Own(entity));
    }

    fn stretch(&self, dial: Dial) -> Stretch {
        match dial {
            Dial::Real => self.real,
            Dial::Unscaled => self.unscaled,
            Dial::Game | Dial::Own(_) => self.game,
        }
    }

    fn own(&self, dial: Dial) -> Option<&OwnClock> {
        if let Dial::Own(entity) = dial { self.own_clock(entity) } else { None }
    }

    pub fn is_frozen(&self, dial: Dial) -> bool {
        self.own(dial).is_some_and(|own| own.rate == 0)
    }

    pub fn moves(&self, dial: Dial) -> bool {
        let stretch = self.stretch(dial);
        stretch.length > 0 && stretch.rate > 0 && !self.is_frozen(dial)
    }

    fn shared_reading(&self, dial: Dial, offset: Nanos) -> Nanos {
        let Stretch { start, rate, length } = self.stretch(dial);
        let spread = u128::from(offset) * u128::from(length) / u128::from(self.dt.max(1));
        ((start + spread * rate) / ONE) as Nanos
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
        let (mut low, mut high) = (0, self.dt + ALLOWANCE);
        if !self.moves(dial) || !self.has_reached(dial, deadline, high) {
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
