//! The mistakes in a durable sequence that must not compile (D6). As in `compile_fail`, each case
//! follows a twin that does.

/// A closure cannot write an outer local, since a replay does not call it.
///
/// ```
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     let mut count = 0;
///     count = cx.with(|world| world.len());
///     cx.seconds(f64::from(count)).await;
/// }
/// ```
///
/// ```compile_fail,E0594
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     let mut count = 0;
///     cx.with(|world| count = world.len());
///     cx.seconds(f64::from(count)).await;
/// }
/// ```
mod closure_writes_local {}

/// Nor can one that takes the owner's components.
///
/// ```
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     let mut health = 0;
///     health = cx.with_owner(|it: &u32| *it);
///     cx.seconds(f64::from(health)).await;
/// }
/// ```
///
/// ```compile_fail
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     let mut health = 0;
///     cx.with_owner(|it: &u32| health = *it);
///     cx.seconds(f64::from(health)).await;
/// }
/// ```
mod owner_closure_writes_local {}

/// Nor can a loop's pass.
///
/// ```
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     let mut passes = 0;
///     cx.forever(0, async |cx, state| {
///         *state += passes;
///         cx.next_frame().await;
///     })
///     .await;
/// }
/// ```
///
/// ```compile_fail,E0596
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     let mut passes = 0;
///     cx.forever(0, async |cx, state| {
///         passes += *state;
///         cx.next_frame().await;
///     })
///     .await;
/// }
/// ```
mod pass_writes_local {}

/// A `Cell` would be a way round that.
///
/// ```
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     let limit = std::cell::Cell::new(3);
///     let limit = limit.get();
///     cx.until(|world| world.len() > limit).await;
/// }
/// ```
///
/// ```compile_fail,E0277
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     let limit = std::cell::Cell::new(3);
///     cx.until(|world| world.len() > limit.get()).await;
/// }
/// ```
mod closure_captures_cell {}

/// In a pass too.
///
/// ```
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     let span = std::cell::Cell::new(1.0);
///     let span = span.get();
///     cx.forever((), async |cx, ()| cx.seconds(span).await).await;
/// }
/// ```
///
/// ```compile_fail,E0277
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     let span = std::cell::Cell::new(1.0);
///     cx.forever((), async |cx, ()| cx.seconds(span.get()).await).await;
/// }
/// ```
mod pass_captures_cell {}

/// What a closure returns must be `Data`.
///
/// ```
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     #[derive(serde::Serialize, serde::Deserialize)]
///     struct Loot(u32);
///     let _loot = cx.with(|world| Loot(world.len()));
/// }
/// ```
///
/// ```compile_fail,E0277
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     #[derive(Clone)]
///     struct Loot(u32);
///     let _loot = cx.with(|world| Loot(world.len()));
/// }
/// ```
mod closure_returns_other {}

/// So must a loop's state and result.
///
/// ```
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     #[derive(serde::Serialize, serde::Deserialize)]
///     struct Loot(u32);
///     cx.repeat_until((), async |_, ()| std::ops::ControlFlow::Break(Loot(1))).await;
/// }
/// ```
///
/// ```compile_fail,E0277
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     #[derive(Clone)]
///     struct Loot(u32);
///     cx.repeat_until((), async |_, ()| std::ops::ControlFlow::Break(Loot(1))).await;
/// }
/// ```
mod pass_returns_other {}

/// A closure cannot use the `Ctx`, whose calls a replay would miss.
///
/// ```
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     let dt = cx.dt();
///     cx.with(|_| dt);
/// }
/// ```
///
/// ```compile_fail,E0277
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     cx.with(|_| cx.dt());
/// }
/// ```
mod closure_captures_ctx {}

/// A pass can cancel a child from outside, but cannot await it, since that belongs to another journal.
///
/// ```
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     let child = cx.start(body, ());
///     cx.forever((), async |_, ()| child.cancel()).await;
/// }
/// ```
///
/// ```compile_fail,E0596
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     let mut child = cx.start(body, ());
///     cx.forever((), async |_, ()| _ = (&mut child).await).await;
/// }
/// ```
mod pass_awaits_outer_wait {}

/// A tween cannot be started, which would make a plain sequence.
///
/// ```
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     cx.tween(1.0, |_, _| {}).await;
/// }
/// ```
///
/// ```compile_fail,E0599
/// async fn body(cx: hecs_wait::durable::Ctx, (): ()) {
///     cx.tween(1.0, |_, _| {}).start();
/// }
/// ```
mod tween_is_started {}

/// A body is known by its type, so it captures nothing.
///
/// ```
/// let seconds = 1.0;
/// let durable = hecs_wait::Scheduler::<hecs::World>::new().durable();
/// durable.register("sleep", 1, |cx, seconds: f64| cx.seconds(seconds));
/// ```
///
/// ```compile_fail,E0080
/// let seconds = 1.0;
/// let durable = hecs_wait::Scheduler::<hecs::World>::new().durable();
/// durable.register("sleep", 1, move |cx, (): ()| cx.seconds(seconds));
/// ```
mod body_captures {}
