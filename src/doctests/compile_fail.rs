//! What must not compile. Each case follows a twin that does, and differs from it in one place, so
//! that it cannot fail for some other reason. Only a nightly rustdoc checks the error codes.

/// A borrow of the game state cannot leave `with`, so it cannot cross an await.
///
/// ```
/// async fn body(cx: hecs_wait::Ctx<Game>) {
///     let mut score = None;
///     cx.with(|game| score = Some(game.score));
///     cx.next_frame().await;
///     println!("{score:?}");
/// }
/// # struct Game { world: hecs::World, score: u32 }
/// # impl hecs_wait::GameState for Game { fn world(&mut self) -> &mut hecs::World { &mut self.world } }
/// ```
///
/// ```compile_fail,E0521
/// async fn body(cx: hecs_wait::Ctx<Game>) {
///     let mut score = None;
///     cx.with(|game| score = Some(&game.score));
///     cx.next_frame().await;
///     println!("{score:?}");
/// }
/// # struct Game { world: hecs::World, score: u32 }
/// # impl hecs_wait::GameState for Game { fn world(&mut self) -> &mut hecs::World { &mut self.world } }
/// ```
mod borrow_out_of_with {}

/// Nor can it be returned. This error has no code.
///
/// ```
/// async fn body(cx: hecs_wait::Ctx, hero: hecs::Entity) {
///     let health = cx.with(|world| *world.query_one_mut::<&u32>(hero).unwrap());
///     cx.next_frame().await;
///     println!("{health}");
/// }
/// ```
///
/// ```compile_fail
/// async fn body(cx: hecs_wait::Ctx, hero: hecs::Entity) {
///     let health = cx.with(|world| world.query_one_mut::<&u32>(hero).unwrap());
///     cx.next_frame().await;
///     println!("{health}");
/// }
/// ```
mod borrow_returned_from_with {}

/// The same goes for the owner's components.
///
/// ```
/// async fn body(cx: hecs_wait::Ctx) {
///     let mut seen = None;
///     cx.with_owner(|health: &u32| seen = Some(*health));
///     cx.next_frame().await;
///     println!("{seen:?}");
/// }
/// ```
///
/// ```compile_fail,E0521
/// async fn body(cx: hecs_wait::Ctx) {
///     let mut seen = None;
///     cx.with_owner(|health: &u32| seen = Some(health));
///     cx.next_frame().await;
///     println!("{seen:?}");
/// }
/// ```
mod borrow_out_of_with_owner {}

/// Nor can those be returned. This error has no code.
///
/// ```
/// async fn body(cx: hecs_wait::Ctx) {
///     let health = cx.with_owner(|health: &u32| *health);
///     cx.next_frame().await;
///     println!("{health}");
/// }
/// ```
///
/// ```compile_fail
/// async fn body(cx: hecs_wait::Ctx) {
///     let health = cx.with_owner(|health: &u32| health);
///     cx.next_frame().await;
///     println!("{health}");
/// }
/// ```
mod borrow_returned_from_with_owner {}

/// A sequence cannot borrow from its starter, which it may outlive.
///
/// ```
/// async fn body(cx: hecs_wait::Ctx, name: String) {
///     cx.start(move |_| std::future::ready(name.len()));
/// }
/// ```
///
/// ```compile_fail,E0373
/// async fn body(cx: hecs_wait::Ctx, name: String) {
///     cx.start(|_| std::future::ready(name.len()));
/// }
/// ```
mod borrow_from_starter {}

/// A `Ctx` cannot go to another thread.
///
/// ```
/// fn hand_over(value: hecs_wait::Ctx) {
///     drop(move || drop(value));
/// }
/// ```
///
/// ```compile_fail,E0277
/// fn hand_over(value: hecs_wait::Ctx) {
///     std::thread::spawn(move || drop(value));
/// }
/// ```
mod ctx_on_another_thread {}

/// `Commands` cannot go to another thread.
///
/// ```
/// fn hand_over(value: hecs_wait::Commands) {
///     drop(move || drop(value));
/// }
/// ```
///
/// ```compile_fail,E0277
/// fn hand_over(value: hecs_wait::Commands) {
///     std::thread::spawn(move || drop(value));
/// }
/// ```
mod commands_on_another_thread {}

/// A `Scheduler` cannot go to another thread.
///
/// ```
/// fn hand_over(value: hecs_wait::Scheduler) {
///     drop(move || drop(value));
/// }
/// ```
///
/// ```compile_fail,E0277
/// fn hand_over(value: hecs_wait::Scheduler) {
///     std::thread::spawn(move || drop(value));
/// }
/// ```
mod scheduler_on_another_thread {}

/// A `Handle` cannot go to another thread.
///
/// ```
/// fn hand_over(value: hecs_wait::Handle<()>) {
///     drop(move || drop(value));
/// }
/// ```
///
/// ```compile_fail,E0277
/// fn hand_over(value: hecs_wait::Handle<()>) {
///     std::thread::spawn(move || drop(value));
/// }
/// ```
mod handle_on_another_thread {}

/// A `CancelOnDrop` cannot go to another thread.
///
/// ```
/// fn hand_over(value: hecs_wait::CancelOnDrop<()>) {
///     drop(move || drop(value));
/// }
/// ```
///
/// ```compile_fail,E0277
/// fn hand_over(value: hecs_wait::CancelOnDrop<()>) {
///     std::thread::spawn(move || drop(value));
/// }
/// ```
mod cancel_on_drop_on_another_thread {}

/// A `Wait` cannot go to another thread.
///
/// ```
/// fn hand_over(value: hecs_wait::Wait) {
///     drop(move || drop(value));
/// }
/// ```
///
/// ```compile_fail,E0277
/// fn hand_over(value: hecs_wait::Wait) {
///     std::thread::spawn(move || drop(value));
/// }
/// ```
mod wait_on_another_thread {}

/// A `Defer` cannot go to another thread.
///
/// ```
/// fn hand_over(value: hecs_wait::Defer) {
///     drop(move || drop(value));
/// }
/// ```
///
/// ```compile_fail,E0277
/// fn hand_over(value: hecs_wait::Defer) {
///     std::thread::spawn(move || drop(value));
/// }
/// ```
mod defer_on_another_thread {}

/// A `TimeGuard` cannot go to another thread.
///
/// ```
/// fn hand_over(value: hecs_wait::TimeGuard) {
///     drop(move || drop(value));
/// }
/// ```
///
/// ```compile_fail,E0277
/// fn hand_over(value: hecs_wait::TimeGuard) {
///     std::thread::spawn(move || drop(value));
/// }
/// ```
mod time_guard_on_another_thread {}

/// A sequence's future may take at most 1 MiB.
///
/// ```
/// let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// if std::hint::black_box(false) {
///     start_large(&mut scheduler, &mut world);
/// }
/// fn start_large(scheduler: &mut hecs_wait::Scheduler, world: &mut hecs::World) {
///     scheduler.start(world, async |cx| {
///         let buffer = [0_u8; 1023 * 1024];
///         cx.next_frame().await;
///         buffer.len()
///     });
/// }
/// ```
///
/// ```compile_fail,E0080
/// let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// if std::hint::black_box(false) {
///     start_large(&mut scheduler, &mut world);
/// }
/// fn start_large(scheduler: &mut hecs_wait::Scheduler, world: &mut hecs::World) {
///     scheduler.start(world, async |cx| {
///         let buffer = [0_u8; 1024 * 1024];
///         cx.next_frame().await;
///         buffer.len()
///     });
/// }
/// ```
mod oversized_future {}

/// `starting_at` takes the type of the field.
///
/// ```
/// fn pulse(commands: &hecs_wait::Commands, coin: hecs::Entity) {
///     commands.tween_to(coin, 1.0, |it: &mut f32| it, 2.0).starting_at(1.0).start();
/// }
/// ```
///
/// ```compile_fail,E0308
/// fn pulse(commands: &hecs_wait::Commands, coin: hecs::Entity) {
///     commands.tween_to(coin, 1.0, |it: &mut f32| it, 2.0).starting_at(1.0_f64).start();
/// }
/// ```
///
/// A closure has no field.
///
/// ```compile_fail,E0308
/// fn pulse(commands: &hecs_wait::Commands, coin: hecs::Entity) {
///     commands.tween(1.0, |_, _| {}).starting_at(1.0).start();
/// }
/// ```
mod starting_at_another_type {}
