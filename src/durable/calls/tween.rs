//! Durable tweens: plain ones, whose start value and outcome go into the journal.

use std::{
    cell::RefCell,
    convert::Infallible,
    fmt,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll},
};

use hecs::{Component, Entity};
use serde::{Deserialize, Serialize};

use super::{Ctx, call::Call};
use crate::{
    Clock, GameState, Lerp, Span, Stopped, TweenTarget,
    durable::{
        Data,
        data::{self, Bytes},
        journal::{CallKind, Held, MissingEntry},
        sequence::{Mode, decode_or_diverge, diverge},
        store::{Store, tweens::AnyTween},
    },
    runtime::{Core, Extension},
    tables::Key,
    time::Nanos,
    tools::tween::{
        TweenState,
        timing::{Repeat, Timing},
    },
};

/// What a tween records. The names and the order of these variants are part of the save format.
#[derive(Serialize, Deserialize)]
enum Entry<V> {
    /// It starts from this value.
    Start(V),
    /// It is over, but has yet to yield.
    Over,
    Ended(Result<(), Stopped>),
    /// It comes first, so that a running tween keeps its timing through a patch. Format 2 lacks it.
    Timing(SavedTiming),
}

/// The span, the delay and the gap in nanoseconds, the number of plays unless it is endless, and
/// whether it is a yoyo. It has no field names, since every tween would have to write them.
#[derive(Serialize, Deserialize)]
struct SavedTiming(Nanos, Nanos, Nanos, Option<u32>, bool);

impl From<Timing> for SavedTiming {
    fn from(Timing { span, delay, gap, repeat, is_yoyo, has_nan: _ }: Timing) -> Self {
        let plays = if let Repeat::Times(times) = repeat { Some(times) } else { None };
        Self(span, delay, gap, plays, is_yoyo)
    }
}

impl From<SavedTiming> for Timing {
    fn from(SavedTiming(span, delay, gap, plays, is_yoyo): SavedTiming) -> Self {
        Self {
            span,
            delay,
            gap,
            repeat: plays.map_or(Repeat::Endless, Repeat::Times),
            is_yoyo,
            has_nan: false,
        }
    }
}

fn encode_timing(timing: Timing, bytes: &mut Bytes) {
    data::encode(&Entry::<()>::Timing(timing.into()), bytes);
}

/// In a replay, takes the timing that the tween recorded. Format 2 has none, so there a tween that is
/// still running is given that of the code.
fn recorded_timing<V>(call: &Call, codec: &Codec<V>, of_code: Timing) -> Timing {
    let (cursor, path) = {
        let state = &mut *call.sequence.state();
        (state.cursor, state.current().path)
    };
    if let Some(Entry::Timing(timing)) = call.read(codec.decode) {
        return timing.into();
    }
    // Any other entry is left for the first poll.
    let state = &mut *call.sequence.state();
    (state.cursor, state.current().path) = (cursor, path);
    let is_running = state.record.held(call.id).is_some();
    if call.sequence.mode.get() == Mode::Loading && is_running && !cursor.is_resume {
        let (index, mut value) = (state.current().entries_before(&cursor), Bytes::new());
        encode_timing(of_code, &mut value);
        state.missing.push(MissingEntry { call: call.id, index, pending: cursor.pending, value });
    }
    of_code
}

/// How a field's value is recorded. `Value: Data` cannot be a bound, since the tween of a closure
/// has `Infallible` as its value.
struct Codec<V> {
    encode_start: fn(&V, &mut Bytes),
    decode: fn(&[u8]) -> Entry<V>,
}

impl<V: Clone + Data> Codec<V> {
    const OF_DATA: Self = Self {
        encode_start: |start, bytes| data::encode(&Entry::Start(start.clone()), bytes),
        decode: decode_or_diverge,
    };
}

impl Codec<Infallible> {
    const OF_NOTHING: Self = Self {
        encode_start: |never, _| match *never {},
        decode: |bytes| match decode_or_diverge(bytes) {
            Entry::Start(()) => diverge("a closure's tween was a field's"),
            Entry::Over => Entry::Over,
            Entry::Timing(timing) => Entry::Timing(timing),
            Entry::Ended(outcome) => Entry::Ended(outcome),
        },
    };
}

/// A change over time, ready to be awaited. It plays as a plain [`Tween`](crate::Tween) does.
///
/// A running tween keeps its start value, span, delay and repeats through a load, whatever a patch has
/// made of them. Its end value and its curve come from the code.
///
/// It cannot be started, since that would make a plain sequence. To run one alongside,
/// [start](Ctx::start) a body that awaits it.
///
/// ```
/// # use hecs_wait::{Stopped, durable::Ctx, ease};
/// struct Scale(f32);
///
/// async fn pop(cx: Ctx, coin: hecs::Entity) -> Result<(), Stopped> {
///     cx.tween_to(coin, 0.2, |scale: &mut Scale| &mut scale.0, 1.5).ease(ease::back_out).await
/// }
/// ```
#[must_use = "a tween does nothing unless it is awaited"]
pub struct Tween<S, T: TweenTarget<S>, E = fn(f32) -> f32> {
    plain: crate::Tween<S, T, E>,
    codec: Codec<T::Value>,
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Tween<S, T, E> {
    /// Shapes progress with a curve from [`ease`](crate::ease), or any other.
    pub fn ease<F: Fn(f32) -> f32 + Sync + 'static>(self, ease: F) -> Tween<S, T, F> {
        Tween { plain: self.plain.ease(ease), codec: self.codec }
    }

    /// Moves the field from `start`, in place of the value that it has when the tween begins.
    pub fn starting_at(self, start: T::Value) -> Self {
        Self { plain: self.plain.starting_at(start), ..self }
    }

    /// Waits `span` before the first play. A field's starting value is read after it.
    pub fn delay(self, span: impl Span) -> Self {
        Self { plain: self.plain.delay(span), ..self }
    }

    /// Plays `times` times in all. Zero plays write nothing.
    pub fn repeat(self, times: u32) -> Self {
        Self { plain: self.plain.repeat(times), ..self }
    }

    /// Plays again and again, until it is dropped or loses its target.
    pub fn endless(self) -> Self {
        Self { plain: self.plain.endless(), ..self }
    }

    /// Holds the end value for `span` between plays, but not after the last.
    pub fn repeat_delay(self, span: impl Span) -> Self {
        Self { plain: self.plain.repeat_delay(span), ..self }
    }

    /// Makes each play go there and back, in twice the span. It ends where it began.
    pub fn yoyo(self) -> Self {
        Self { plain: self.plain.yoyo(), ..self }
    }

    /// Runs on `clock`, in place of that of the `Ctx` that made it.
    pub fn on(self, clock: Clock) -> Self {
        Self { plain: self.plain.on(clock), ..self }
    }
}

impl<S, T: TweenTarget<S>, E> fmt::Debug for Tween<S, T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plain.fmt(f)
    }
}

/// # Tweens
impl<S: GameState> Ctx<S> {
    /// A [`Tween`] that calls `write` with the game state and eased progress from 0 to 1.
    #[track_caller]
    pub fn tween(
        self,
        span: impl Span,
        write: impl Fn(&mut S, f32) + Sync + 'static,
    ) -> Tween<S, impl TweenTarget<S, Output = (), Value = Infallible>> {
        Tween { plain: self.plain.tween(span, write), codec: Codec::OF_NOTHING }
    }

    /// Makes a [`Tween`] that moves a field of one of `entity`'s components to `end`, as the plain
    /// [`tween_to`](crate::Ctx::tween_to) does. The field's starting value is recorded, so it must
    /// be [`Data`].
    ///
    /// ```
    /// # use hecs_wait::{Stopped, durable::Ctx};
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Height(f32);
    /// async fn rise(cx: Ctx, lift: hecs::Entity) -> Result<(), Stopped> {
    ///     cx.tween_to(lift, 2.0, |height: &mut Height| &mut height.0, 8.0).await
    /// }
    ///
    /// let lift = world.spawn((Height(0.0),));
    /// scheduler.durable().register("rise", 1, rise);
    /// scheduler.durable().queue(rise, lift);
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(world.get::<&Height>(lift).unwrap().0, 4.0);
    /// ```
    #[track_caller]
    pub fn tween_to<C: Component, V: Lerp<Parts> + Data, Parts: 'static>(
        self,
        entity: Entity,
        span: impl Span,
        field: impl Fn(&mut C) -> &mut V + Sync + 'static,
        end: V,
    ) -> Tween<S, impl TweenTarget<S, Output = Result<(), Stopped>, Value = V>> {
        Tween { plain: self.plain.tween_to(entity, span, field, end), codec: Codec::OF_DATA }
    }

    /// Like [`tween_to`](Self::tween_to), for a field of this sequence's owner.
    #[track_caller]
    pub fn tween_owner<C: Component, V: Lerp<Parts> + Data, Parts: 'static>(
        self,
        span: impl Span,
        field: impl Fn(&mut C) -> &mut V + Sync + 'static,
        end: V,
    ) -> Tween<S, impl TweenTarget<S, Output = Result<(), Stopped>, Value = V>> {
        self.tween_to(self.owner().unwrap_or(Entity::DANGLING), span, field, end)
    }

    /// Like [`tween_to`](Self::tween_to), with a blend such as `Quat::slerp`.
    #[track_caller]
    pub fn tween_with<C: Component, V: Clone + Data>(
        self,
        entity: Entity,
        span: impl Span,
        field: impl Fn(&mut C) -> &mut V + Sync + 'static,
        end: V,
        between: impl Fn(V, V, f32) -> V + Sync + 'static,
    ) -> Tween<S, impl TweenTarget<S, Output = Result<(), Stopped>, Value = V>> {
        let plain = self.plain.tween_with(entity, span, field, end, between);
        Tween { plain, codec: Codec::OF_DATA }
    }
}

/// A plain tween's future, shared with the store. It is `None` while it is kept for reuse.
struct Shared<S, T, E>(RefCell<Option<crate::TweenFuture<S, T, E>>>);

impl<S, T, E> Shared<S, T, E> {
    fn with<R>(&self, use_tween: impl FnOnce(&mut crate::TweenFuture<S, T, E>) -> R) -> R {
        use_tween(self.0.borrow_mut().as_mut().expect("only a spare is empty"))
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> AnyTween for Shared<S, T, E> {
    fn state(&self) -> TweenState {
        self.with(|tween| tween.state())
    }

    fn park(&self) {
        self.with(|tween| tween.park());
    }

    fn resume(&self, core: &Rc<Core>, sequence: Key, state: &TweenState) {
        self.with(|tween| tween.resume(core, sequence, state));
    }
}

struct Spares<S, T, E>(RefCell<Vec<Rc<Shared<S, T, E>>>>);

impl<S: 'static, T: 'static, E: 'static> Extension for Spares<S, T, E> {}

/// A durable [`Tween`] that is being awaited.
#[must_use = "a tween does nothing unless it is awaited"]
pub struct TweenFuture<S, T: TweenTarget<S>, E> {
    shared: Rc<Shared<S, T, E>>,
    spares: Rc<Spares<S, T, E>>,
    store: Rc<Store>,
    /// Its key among the store's tweens.
    key: usize,
    codec: Codec<T::Value>,
    /// The journal holds its start value.
    has_start: bool,
    has_stopped_writing: bool,
    call: Call,
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> IntoFuture for Tween<S, T, E> {
    type Output = T::Output;
    type IntoFuture = TweenFuture<S, T, E>;

    fn into_future(self) -> TweenFuture<S, T, E> {
        let call = Call::at(CallKind::Tween, self.plain.location());
        let plain = if call.is_live() {
            call.hold(Held::Tween);
            call.write(|bytes| encode_timing(self.plain.timing(), bytes));
            self.plain.into_future()
        } else {
            let timing = recorded_timing(&call, &self.codec, self.plain.timing());
            self.plain.with_timing(timing).into_parked()
        };
        let core = crate::Ctx::<S>::new().core();
        let (store, spares) =
            (Store::of(&core), core.extensions.get(|| Spares(RefCell::default())));
        let shared = spares.0.borrow_mut().pop().unwrap_or_else(|| Rc::new(Shared(None.into())));
        shared.0.replace(Some(plain));
        let key = store.tweens().add(&call.sequence, call.id, Rc::clone(&shared) as _);
        let (codec, has_start, has_stopped_writing) = (self.codec, false, false);
        TweenFuture { shared, spares, store, key, codec, has_start, has_stopped_writing, call }
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> TweenFuture<S, T, E> {
    fn play(&mut self) -> Poll<Result<(), Stopped>> {
        let (call, encode) = (&self.call, self.codec.encode_start);
        let polled = call.with_context(|core, context| {
            self.shared.with(|tween| tween.poll_outcome(core, context))
        });
        if let Poll::Ready(outcome) = polled {
            call.write(|bytes| data::encode(&Entry::<()>::Ended(outcome), bytes));
            return polled;
        }
        self.shared.with(|tween| {
            if !self.has_start {
                let write = |start: &T::Value| call.write(|bytes| encode(start, bytes));
                self.has_start = tween.with_start(write).is_some();
            }
            // A tween that is over has dropped its target. This entry makes the journal differ, so
            // that a restore to an earlier frame rebuilds the future.
            if tween.is_over() && !std::mem::replace(&mut self.has_stopped_writing, true) {
                call.write(|bytes| data::encode(&Entry::<()>::Over, bytes));
            }
        });
        Poll::Pending
    }

    fn replay(&mut self) -> Poll<Result<(), Stopped>> {
        match self.call.read(self.codec.decode) {
            Some(Entry::Start(start)) => {
                self.shared.with(|tween| tween.set_start(start));
                self.has_start = true;
            }
            Some(Entry::Over) => self.has_stopped_writing = true,
            Some(Entry::Ended(outcome)) => return Poll::Ready(outcome),
            Some(Entry::Timing(_)) => diverge("a tween has two timings"),
            None => {}
        }
        Poll::Pending
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Future for TweenFuture<S, T, E> {
    type Output = T::Output;

    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<T::Output> {
        let this = self.get_mut();
        let polled = if this.call.is_live() { this.play() } else { this.replay() };
        if polled.is_pending() {
            this.call.count_pending();
        }
        polled.map(T::output)
    }
}

impl<S, T: TweenTarget<S>, E> Drop for TweenFuture<S, T, E> {
    fn drop(&mut self) {
        self.store.tweens().remove(self.key);
        drop(self.shared.0.take());
        self.spares.0.borrow_mut().push(Rc::clone(&self.shared));
    }
}

impl<S, T: TweenTarget<S>, E> fmt::Debug for TweenFuture<S, T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TweenFuture").finish_non_exhaustive()
    }
}
