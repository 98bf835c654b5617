use std::{any::TypeId, iter, panic::Location, rc::Rc, time::Duration};

use hecs::{DynamicBundle, Entity, World};

use crate::{
    Commands, GameState, Lifetime, Span, TimeScale, Timer,
    base::site::{Caller, Label, Site},
    time::duration,
};

/// # Timers
///
/// The methods that take a [`Timer`] panic if another scheduler made it.
impl<S: GameState> Commands<S> {
    /// A timer that falls due once, after `span` on `entity`'s clock. Insert it on that entity.
    #[track_caller]
    pub fn timer<K: 'static>(&self, entity: Entity, span: impl Span) -> Timer<K> {
        self.new_timer(entity, span, false, Location::caller())
    }

    /// A timer that falls due every `period`. It counts from each deadline, so it never drifts.
    #[track_caller]
    pub fn repeating<K: 'static>(&self, entity: Entity, period: impl Span) -> Timer<K> {
        self.new_timer(entity, period, true, Location::caller())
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
            self.core.synced().read_scale_early(world, entity);
        }
        world.insert_one(entity, self.new_timer::<Lifetime>(entity, span, false, at)).ok();
        entity
    }

    fn new_timer<K: 'static>(
        &self,
        entity: Entity,
        span: impl Span,
        repeats: bool,
        location: Caller,
    ) -> Timer<K> {
        let site = Site { location, label: Label::of::<K>() };
        let row = self.core.synced().new_timer(entity, span.length(), repeats, site);
        Timer::new(&self.core, row)
    }

    /// The entities whose `Timer<K>` fell due in the last tick, in the order that they did.
    ///
    /// A repeating timer is listed once for each period. Reading the list does not consume it, and
    /// the iterator borrows nothing: the loop may use the scheduler and the world, and a timer
    /// that it drops is left out. The iterator ends at the next tick.
    pub fn expired<K: 'static>(&self) -> impl Iterator<Item = Entity> + use<S, K> {
        let core = Rc::clone(&self.core);
        let (tick, mut position) = (core.engine().ticks(), 0);
        iter::from_fn(move || {
            let engine = core.synced();
            (engine.ticks() == tick)
                .then(|| engine.next_expired(TypeId::of::<K>(), &mut position))?
        })
    }

    /// The time until the timer next falls due, on its entity's clock. Zero once it has finished,
    /// and [`Duration::MAX`] if it never will.
    #[track_caller]
    pub fn remaining<K>(&self, timer: &Timer<K>) -> Duration {
        duration(self.core.engine().timer_progress(timer.row_in(&self.core)).0)
    }

    /// How much of the timer's span or period has passed, from 0 to 1.
    #[track_caller]
    pub fn fraction<K>(&self, timer: &Timer<K>) -> f32 {
        match self.core.engine().timer_progress(timer.row_in(&self.core)) {
            (0, _) => 1.0,
            (left, span) => ((span - left) as f64 / span as f64) as f32,
        }
    }

    /// Whether the timer has fallen due for the last time, which a repeating one never has.
    #[track_caller]
    pub fn is_finished<K>(&self, timer: &Timer<K>) -> bool {
        !self.core.engine().is_timer_pending(timer.row_in(&self.core))
    }

    /// Starts the timer's span again from now, finished or not.
    #[track_caller]
    pub fn restart<K>(&self, timer: &Timer<K>) {
        self.core.synced().restart_timer(timer.row_in(&self.core), None, Location::caller());
    }

    /// [Restarts](Self::restart) the timer with a new span or period.
    #[track_caller]
    pub fn restart_with<K>(&self, timer: &Timer<K>, span: impl Span) {
        let row = timer.row_in(&self.core);
        self.core.synced().restart_timer(row, Some(span.length()), Location::caller());
    }
}
