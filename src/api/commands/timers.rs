use std::{iter, panic::Location, rc::Rc, time::Duration};

use hecs::{DynamicBundle, Entity, World};

use crate::{
    Commands, ComponentTuple, Ctx, GameState, Lifetime, Span, TimeScale, Timer,
    base::site::Caller,
    runtime::{scales, timers, wait_rows},
    tables::TimerState,
    time::duration,
};

/// # Timers
///
/// The methods that take a [`Timer`] panic if another scheduler made it.
impl<S: GameState> Commands<S> {
    /// Makes a timer that falls due once, after `span` on `entity`'s clock. Insert it on that
    /// entity. `K` is any marker type, and tells this kind of timer from the entity's others.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// struct Fuse;
    ///
    /// let bomb = world.spawn(());
    /// world.insert_one(bomb, scheduler.timer::<Fuse>(bomb, 2.0)).unwrap();
    /// scheduler.tick(&mut world, 2.0);
    /// assert!(scheduler.expired::<Fuse>().eq([bomb]));
    /// ```
    #[doc(alias("TimerMode", "one_shot", "Invoke", "cooldown"))]
    #[track_caller]
    pub fn timer<K: 'static>(&self, entity: Entity, span: impl Span) -> Timer<K> {
        Timer::new(&self.core, entity, span.length(), false, Location::caller())
    }

    /// Makes a timer that falls due every `period`. Each period counts from the last deadline, so
    /// it never drifts.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// struct Reload;
    ///
    /// let turret = world.spawn(());
    /// world.insert_one(turret, scheduler.repeating::<Reload>(turret, 0.5)).unwrap();
    /// scheduler.tick(&mut world, 1.2);
    /// assert!(scheduler.expired::<Reload>().eq([turret, turret]));
    /// ```
    #[doc(alias("TimerMode", "InvokeRepeating", "on_timer", "interval"))]
    #[track_caller]
    pub fn repeating<K: 'static>(&self, entity: Entity, period: impl Span) -> Timer<K> {
        Timer::new(&self.core, entity, period.length(), true, Location::caller())
    }

    /// Spawns an entity that despawns by itself after `span`. It gets a
    /// [`Timer<Lifetime>`](Lifetime), which follows a [`TimeScale`] in the bundle from the start.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Spark;
    /// let spark = scheduler.spawn_for(&mut world, (Spark,), 0.2);
    /// scheduler.tick(&mut world, 0.2);
    /// assert!(!world.contains(spark));
    /// ```
    #[doc(alias("Destroy", "despawn_after", "ttl"))]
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
            // hecs refuses two components of one type, and the new lifetime is to replace this one.
            if components.has::<Timer<Lifetime>>() {
                self.spawn_for_at(world, components, span, site.location);
                continue;
            }
            let is_scaled = components.has::<TimeScale>();
            let (id, key) = timers::allocate(&self.core, &mut self.core.runtime());
            let entity = world.spawn(components.append(Timer::<Lifetime>::from_key(key)));
            let rt = &mut *self.core.runtime();
            if is_scaled {
                scales::read_early(rt, world, entity);
            }
            let span = wait_rows::checked_span(rt, span.length(), site.location);
            timers::start(rt, id, entity, span, false, site_id);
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

    /// Lists the entities whose `Timer<K>` fell due in the last tick, in the order that the timers
    /// did. A repeating timer is listed once for each period.
    ///
    /// Reading the list does not consume it. The iterator borrows nothing, so the loop may use the
    /// scheduler and the world. A timer that the loop drops is left out of the rest of the list,
    /// and the iterator ends if the scheduler ticks again.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Fuse;
    /// # let bomb = world.spawn(());
    /// world.insert_one(bomb, scheduler.timer::<Fuse>(bomb, 2.0))?;
    /// scheduler.tick(&mut world, 2.0);
    /// for bomb in scheduler.expired::<Fuse>() {
    ///     world.despawn(bomb)?;
    /// }
    /// assert!(world.is_empty());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("just_finished", "times_finished_this_tick"))]
    pub fn expired<K: 'static>(&self) -> impl Iterator<Item = Entity> + use<S, K> {
        let core = Rc::clone(&self.core);
        let kind = timers::register_kind(&mut core.runtime(), Timer::<K>::kind());
        let (tick, mut position) = (core.runtime().sim.timeline.ticks(), 0);
        iter::from_fn(move || {
            let rt = core.runtime();
            (rt.sim.timeline.ticks() == tick)
                .then(|| timers::next_expired(&rt, kind, &mut position))?
        })
    }

    /// Calls `handler` with the entity whenever a `Timer<K>` falls due.
    ///
    /// A system that reads [`expired`](Self::expired) runs after the whole tick. A handler runs
    /// inside the tick, at the timer's own [moment](crate#moments) and in order among the
    /// sequences. So it sees the game as it was then, and a timer that it restarts does not drift.
    ///
    /// ```
    /// # let mut world = hecs::World::new();
    /// # let mut scheduler: hecs_wait::Scheduler = hecs_wait::Scheduler::new();
    /// struct Health(u32);
    /// struct Burn;
    ///
    /// scheduler.on_expiry::<Burn>(|world, _commands, victim| {
    ///     if let Ok(health) = world.query_one_mut::<&mut Health>(victim) {
    ///         health.0 -= 1;
    ///     }
    /// });
    /// let slime = world.spawn((Health(10),));
    /// world.insert_one(slime, scheduler.repeating::<Burn>(slime, 0.5))?;
    /// scheduler.tick(&mut world, 2.0);
    /// assert_eq!(world.get::<&Health>(slime)?.0, 6);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// - Handlers run as if inside [`Ctx::with`], in the order that they were added. If one
    ///   despawns the entity, the rest are skipped.
    /// - They run before the sequences that await the timer.
    /// - They run before a [`Lifetime`](crate::Lifetime) despawns its entity. To prevent that
    ///   despawn, drop or replace the timer.
    /// - A handler lasts as long as the scheduler, even through a panic or a load. It is never
    ///   saved.
    #[doc(alias("timeout.connect", "callback", "observer"))]
    pub fn on_expiry<K: 'static>(&self, handler: impl Fn(&mut S, &Commands<S>, Entity) + 'static) {
        let handler = Rc::new(move |entity| {
            let cx = Ctx::<S>::new();
            let commands = cx.commands();
            cx.with(|state| handler(state, &commands, entity));
        });
        let rt = &mut *self.core.runtime();
        if !rt.is_closed {
            let kind = timers::register_kind(rt, Timer::<K>::kind());
            self.core.handlers.add(rt, kind, handler);
        }
    }

    /// Returns the time until the timer next falls due, on its own clock. It is zero once the timer
    /// has finished, and [`Duration::MAX`] if it will never fall due.
    ///
    /// ```
    /// # use hecs_wait::Timer;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Cooldown;
    /// # let hero = world.spawn(());
    /// world.insert_one(hero, scheduler.timer::<Cooldown>(hero, 10.0))?;
    /// scheduler.tick(&mut world, 4.0);
    ///
    /// let cooldown = world.get::<&Timer<Cooldown>>(hero)?;
    /// assert_eq!(scheduler.remaining(&cooldown).as_secs(), 6);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("time_left", "remaining_secs"))]
    #[track_caller]
    pub fn remaining<K>(&self, timer: &Timer<K>) -> Duration {
        duration(self.read_timer(timer).map_or(0, |timer| timer.remaining()))
    }

    /// Returns how much of the timer's span or period has passed, from 0 to 1, as a cooldown bar
    /// shows it. It is 0 while [more than a span is left](Self::set_remaining).
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Cooldown;
    /// # let hero = world.spawn(());
    /// let cooldown = scheduler.timer::<Cooldown>(hero, 8.0);
    /// scheduler.tick(&mut world, 2.0);
    /// assert_eq!(scheduler.fraction(&cooldown), 0.25);
    /// ```
    #[doc(alias = "percent")]
    #[track_caller]
    pub fn fraction<K>(&self, timer: &Timer<K>) -> f32 {
        match self.read_timer(timer).map(|timer| (timer.remaining(), timer.span)) {
            None | Some((0, _)) => 1.0,
            Some((left, span)) if left >= span => 0.0,
            Some((left, span)) => ((span - left) as f64 / span as f64) as f32,
        }
    }

    /// Whether the timer has fallen due for the last time. This stays true until it is restarted,
    /// and is never true of a timer that repeats without end. For the timers that have just fallen
    /// due, see [`expired`](Self::expired).
    #[doc(alias = "is_stopped")]
    #[track_caller]
    pub fn is_finished<K>(&self, timer: &Timer<K>) -> bool {
        self.read_timer(timer).is_none_or(|timer| !timer.state.is_waiting())
    }

    /// Returns the timer's span, or its period if it repeats.
    #[doc(alias("wait_time", "duration"))]
    #[track_caller]
    pub fn timer_span<K>(&self, timer: &Timer<K>) -> Duration {
        duration(self.read_timer(timer).map_or(0, |timer| timer.span))
    }

    /// Returns how many more times the timer will fall due, or `None` if it repeats without end.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Poison;
    /// # let slime = world.spawn(());
    /// let poison = scheduler.repeating::<Poison>(slime, 1.0);
    /// assert_eq!(scheduler.repeats_left(&poison), None);
    /// scheduler.set_repeats(&poison, 3);
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(scheduler.repeats_left(&poison), Some(2));
    /// ```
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
