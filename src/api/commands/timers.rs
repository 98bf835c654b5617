use std::{iter, panic::Location, rc::Rc, time::Duration};

use hecs::{DynamicBundle, Entity, World};

use crate::{
    Commands, ComponentTuple, GameState, Lifetime, Span, TimeScale, Timer,
    base::site::Caller,
    runtime::{scales, timers, waits},
    tables::TimerState,
    time::duration,
};

/// # Timers
///
/// The methods that take a [`Timer`] panic if another scheduler made it.
impl<S: GameState> Commands<S> {
    /// A timer that falls due once, after `span` on `entity`'s clock. Insert it on that entity.
    #[track_caller]
    pub fn timer<K: 'static>(&self, entity: Entity, span: impl Span) -> Timer<K> {
        Timer::new(&self.core, entity, span.length(), false, Location::caller())
    }

    /// A timer that falls due every `period`. It counts from each deadline, so it never drifts.
    #[track_caller]
    pub fn repeating<K: 'static>(&self, entity: Entity, period: impl Span) -> Timer<K> {
        Timer::new(&self.core, entity, period.length(), true, Location::caller())
    }

    /// Spawns an entity that despawns after `span`, by a [`Timer<Lifetime>`](Lifetime). A
    /// [`TimeScale`] in the bundle counts at once.
    #[track_caller]
    pub fn spawn_for(
        &self,
        world: &mut World,
        bundle: impl DynamicBundle,
        span: impl Span,
    ) -> Entity {
        self.spawn_for_at(world, bundle, span, Location::caller())
    }

    /// [`spawn_for`](Self::spawn_for) for many entities, such as particles, each with its own span.
    ///
    /// It is faster, because each entity is spawned with its timer in one step. hecs allows that only
    /// for a tuple of components.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// struct Spark { angle: f32 }
    ///
    /// let sparks = (1..=100).map(|n| ((Spark { angle: n as f32 },), 0.01 * n as f32));
    /// scheduler.spawn_batch_for(&mut world, sparks);
    /// scheduler.tick(&mut world, 0.25);
    /// assert_eq!(world.len(), 75);
    /// ```
    #[track_caller]
    pub fn spawn_batch_for(
        &self,
        world: &mut World,
        entities: impl IntoIterator<Item = (impl ComponentTuple, impl Span)>,
    ) {
        let (site, kind) = (Timer::<Lifetime>::site(Location::caller()), Timer::<Lifetime>::kind);
        let site_id = timers::register_site(&mut self.core.runtime(), site, kind);
        for (components, span) in entities {
            let is_scaled = components.has::<TimeScale>();
            let (id, key) = timers::allocate(&self.core, &mut self.core.runtime());
            let entity = world.spawn(components.append(Timer::<Lifetime>::from_key(key)));
            let rt = &mut *self.core.runtime();
            if is_scaled {
                scales::read_early(rt, world, entity);
            }
            let span = waits::checked_span(rt, span.length(), site.location);
            timers::start(rt, id, entity, (span, false), site_id);
        }
    }

    pub(crate) fn spawn_for_at(
        &self,
        world: &mut World,
        bundle: impl DynamicBundle,
        span: impl Span,
        at: Caller,
    ) -> Entity {
        let is_scaled = bundle.has::<TimeScale>();
        let entity = world.spawn(bundle);
        if is_scaled {
            scales::read_early(&mut self.core.runtime(), world, entity);
        }
        let timer = Timer::<Lifetime>::new(&self.core, entity, span.length(), false, at);
        world.insert_one(entity, timer).ok();
        entity
    }

    /// The entities whose `Timer<K>` fell due in the last tick, in the order that they did.
    ///
    /// A repeating timer is listed once for each period. Reading the list does not consume it, and
    /// the iterator borrows nothing: the loop may use the scheduler and the world, and a timer
    /// that it drops is left out. The iterator ends at the next tick.
    pub fn expired<K: 'static>(&self) -> impl Iterator<Item = Entity> + use<S, K> {
        let core = Rc::clone(&self.core);
        let kind = timers::register_kind(&mut core.runtime(), Timer::<K>::kind());
        let (tick, mut position) = (core.runtime().timeline.ticks(), 0);
        iter::from_fn(move || {
            let rt = core.runtime();
            (rt.timeline.ticks() == tick).then(|| timers::next_expired(&rt, kind, &mut position))?
        })
    }

    /// The time until the timer next falls due, on its own clock. Zero once it has finished,
    /// and [`Duration::MAX`] if it never will.
    #[track_caller]
    pub fn remaining<K>(&self, timer: &Timer<K>) -> Duration {
        duration(self.read_timer(timer).map_or(0, |timer| timer.remaining()))
    }

    /// How much of the timer's span or period has passed, from 0 to 1. It is 0 while more than a
    /// span is left.
    #[track_caller]
    pub fn fraction<K>(&self, timer: &Timer<K>) -> f32 {
        match self.read_timer(timer).map(|timer| (timer.remaining(), timer.span)) {
            None | Some((0, _)) => 1.0,
            Some((left, span)) if left >= span => 0.0,
            Some((left, span)) => ((span - left) as f64 / span as f64) as f32,
        }
    }

    /// Whether the timer has fallen due for the last time, which an endless one never has.
    #[track_caller]
    pub fn is_finished<K>(&self, timer: &Timer<K>) -> bool {
        self.read_timer(timer).is_none_or(|timer| !timer.state.is_waiting())
    }

    /// The timer's span, or its period.
    #[track_caller]
    pub fn timer_span<K>(&self, timer: &Timer<K>) -> Duration {
        duration(self.read_timer(timer).map_or(0, |timer| timer.span))
    }

    /// How many more times the timer will fall due, or `None` if it repeats without end.
    #[track_caller]
    pub fn repeats_left<K>(&self, timer: &Timer<K>) -> Option<u32> {
        self.read_timer(timer).map_or(Some(0), |timer| timer.repeats_left())
    }

    /// Whether [`pause_timer`](Self::pause_timer) has stopped the timer. The game's pause does not
    /// count.
    #[track_caller]
    pub fn is_timer_paused<K>(&self, timer: &Timer<K>) -> bool {
        self.read_timer(timer).is_some_and(|timer| timer.is_paused())
    }

    /// `None` if a load has stopped it for good.
    #[track_caller]
    fn read_timer<K>(&self, timer: &Timer<K>) -> Option<TimerState> {
        timers::read(&self.core.runtime(), timer.key_in(&self.core))
    }
}
