//! Generates programs. Numbers come from short lists, so that ties and near misses are common.

use std::{fmt::Debug, ops::Range, rc::Rc};

use hecs_wait::{Clock, IfRunning, Sweep};
use proptest::{bool::weighted, collection::vec, prelude::*, sample::select};

use crate::{
    one_of::{maybe, one_of},
    program::*,
};

const NESTING: u32 = 3;
const REGISTER: Range<usize> = 0..REGISTERS;
const RECENT: Range<usize> = 0..4;

/// Longer than the range of the coarse deadline column.
const TWO_DAYS: Seconds = 172_800.0;

fn mostly<T: Clone + Debug + 'static>(usual: &[T], odd: &[T]) -> impl Strategy<Value = T> + use<T> {
    let repeats = (6 * odd.len()).div_ceil(usual.len());
    let usual = usual.iter().cycle().take(repeats * usual.len());
    select(usual.chain(odd).cloned().collect::<Vec<_>>())
}

fn span() -> impl Strategy<Value = Seconds> {
    let near_slack = [0.100_05, 0.100_050_001, 0.3_f32.into(), 1e-9, 1.0 / 3.0];
    let odd = [0.0, 0.0, -1.0, f64::NAN, f64::INFINITY, 1e30, TWO_DAYS];
    mostly(&[0.1, 0.05, 0.1, 0.2, 0.25, 0.3, 0.5, 1.0], &[&near_slack[..], &odd].concat())
}

fn dt() -> impl Strategy<Value = Seconds> {
    let odd = [0.0, 0.0, 1e-9, 2e-5, 0.099_95, -1.0, f64::NAN, f64::INFINITY, TWO_DAYS];
    mostly(&[0.1, 0.05, 0.25, 0.5, 1.0, (1.0_f32 / 60.0).into()], &odd)
}

fn scale() -> impl Strategy<Value = f32> {
    mostly(&[1.0, 2.0, 0.5, 0.0, 3.0, 0.3], &[-1.0, f32::NAN, f32::INFINITY, 1e-12, 50.0])
}

fn clock() -> impl Strategy<Value = Clock> {
    select(&[Clock::Owner, Clock::Owner, Clock::Owner, Clock::Game, Clock::Unscaled, Clock::Real])
}

fn which() -> impl Strategy<Value = Which> {
    select(REGISTER.map(Which::Register).chain([Which::Owner]).collect::<Vec<_>>())
}

fn timer_kind() -> impl Strategy<Value = TimerKind> {
    mostly(&[TimerKind::Fuse, TimerKind::Fuse, TimerKind::Pulse], &[TimerKind::Lifetime])
}

fn leaf() -> impl Strategy<Value = Leaf<Which>> {
    one_of![
        12 => (clock(), span()).prop_map(|(clock, span)| Leaf::Seconds(clock, span)),
        2 => (0..3_u32).prop_map(Leaf::Frames),
        2 => (clock(), 0..3_u32).prop_map(|(clock, n)| Leaf::GameFrames(clock, n)),
        1 => (clock(), 0..3_u32).prop_map(|(clock, n)| Leaf::PhysicsFrames(clock, n)),
        1 => Just(Leaf::EndOfFrame),
        3 => REGISTER.prop_map(Leaf::Signal),
        2 => REGISTER.prop_map(Leaf::Listener),
        1 => REGISTER.prop_map(Leaf::Promise),
        1 => REGISTER.prop_map(Leaf::Idle),
        3 => RECENT.prop_map(Leaf::Handle),
        2 => (which(), timer_kind()).prop_map(|(which, kind)| Leaf::Expiry(which, kind)),
        2 => which().prop_map(Leaf::Despawned),
    ]
}

fn timer_op() -> impl Strategy<Value = Edit> {
    let op = one_of![
        1 => maybe(span()).prop_map(TimerOp::Restart),
        1 => span().prop_map(TimerOp::SetRemaining),
        1 => (0..4_u32).prop_map(TimerOp::SetRepeats),
        1 => span().prop_map(TimerOp::SetSpan),
        1 => Just(TimerOp::Pause),
        1 => Just(TimerOp::Resume),
        1 => select(&[Clock::Owner, Clock::Game, Clock::Unscaled, Clock::Real])
            .prop_map(TimerOp::SetClock),
    ];
    (timer_kind(), op).prop_map(|(kind, op)| Edit::Timer(kind, op))
}

/// Mostly makes timers and changes them.
fn timer_action() -> impl Strategy<Value = Action> {
    let new = (timer_kind(), span(), any::<bool>())
        .prop_map(|(kind, span, repeats)| Edit::SetTimer { kind, span, repeats });
    let edit = one_of![6 => timer_op(), 3 => new, 3 => edit()];
    one_of![
        24 => (which(), edit).prop_map(|(which, edit)| Action::Edit(which, edit)),
        2 => (REGISTER, maybe(scale())).prop_map(|(at, scale)| Action::Spawn(at, scale)),
        1 => REGISTER.prop_map(Action::Reserve),
        1 => scale().prop_map(|scale| Action::Control(Control::TimeScale(scale))),
        1 => weighted(0.3).prop_map(|paused| Action::Control(Control::Paused(paused))),
        1 => span().prop_map(|limit| Action::Control(Control::MaxDelta(limit))),
        2 => Just(Action::Observe),
    ]
}

fn handler(action: impl Strategy<Value = Action>) -> impl Strategy<Value = Turn> {
    (timer_kind(), list(action, 0..4)).prop_map(|(kind, actions)| Turn::OnExpiry(kind, actions))
}

fn edit() -> impl Strategy<Value = Edit> {
    one_of![
        3 => Just(Edit::Despawn),
        1 => Just(Edit::Respawn),
        3 => maybe(scale()).prop_map(Edit::SetScale),
        5 => (timer_kind(), span(), any::<bool>())
            .prop_map(|(kind, span, repeats)| Edit::SetTimer { kind, span, repeats }),
        3 => timer_op(),
        1 => timer_kind().prop_map(Edit::DropTimer),
    ]
}

fn control() -> impl Strategy<Value = Control> {
    one_of![
        16 => (REGISTER, 0..100_u32).prop_map(|(signal, value)| Control::Emit(signal, value)),
        4 => scale().prop_map(Control::TimeScale),
        3 => weighted(0.4).prop_map(Control::Paused),
        3 => span().prop_map(Control::MaxDelta),
        1 => Just(Control::CancelAll),
        1 => REGISTER.prop_map(Control::ClearQueue),
        3 => REGISTER.prop_map(Control::Listen),
        3 => (REGISTER, 0..100_u32).prop_map(|(at, value)| Control::SetPromise(at, value)),
        4 => REGISTER.prop_map(Control::CancelToken),
        3 => REGISTER.prop_map(Control::Renew),
    ]
}

fn ownership() -> impl Strategy<Value = Ownership<Which>> {
    let slot =
        (which(), select(&["a", "a", "b"]), select(&[IfRunning::Replace, IfRunning::Ignore]));
    one_of![
        2 => Just(Ownership::Detached),
        2 => Just(Ownership::Inherited),
        4 => which().prop_map(Ownership::On),
        2 => slot.prop_map(|(which, slot, rule)| Ownership::InSlot(which, slot, rule)),
    ]
}

fn new_queue() -> impl Strategy<Value = Action> {
    (REGISTER, maybe(which())).prop_map(|(queue, owner)| Action::NewQueue(queue, owner))
}

fn plain_action() -> BoxedStrategy<Action> {
    let who = one_of![3 => RECENT.prop_map(Who::Recent), 1 => Just(Who::Running)];
    let plain = [SequenceOp::Cancel, SequenceOp::Suspend, SequenceOp::Resume];
    let sequence_op = one_of![
        6 => select(plain.to_vec()),
        1 => Just(SequenceOp::DropHandle),
        3 => REGISTER.prop_map(SequenceOp::CancelWith),
    ];
    let owned_op = select(&[OwnedOp::Cancel, OwnedOp::Suspend, OwnedOp::Resume, OwnedOp::Resume]);
    one_of![
        8 => Just(Action::Observe),
        16 => control().prop_map(Action::Control),
        16 => (which(), edit()).prop_map(|(which, edit)| Action::Edit(which, edit)),
        8 => (who, sequence_op).prop_map(|(who, op)| Action::Sequence(who, op)),
        3 => (which(), owned_op).prop_map(|(which, op)| Action::Owned(which, op)),
        6 => (REGISTER, maybe(scale())).prop_map(|(at, scale)| Action::Spawn(at, scale)),
        6 => (REGISTER, leaf()).prop_map(|(register, leaf)| Action::Stash(register, leaf)),
        2 => REGISTER.prop_map(|register| Action::Keep(register, None)),
        2 => REGISTER.prop_map(Action::Reserve),
        1 => new_queue(),
        1 => Just(Action::Clear),
        1 => Just(Action::Panic),
    ]
    .boxed()
}

fn list<T: Debug>(
    item: impl Strategy<Value = T>,
    length: Range<usize>,
) -> impl Strategy<Value = List<T>> {
    vec(item, length).prop_map(Rc::new)
}

/// The parts of a program that can contain each other, to one depth.
struct Level {
    action: BoxedStrategy<Action>,
    wait: BoxedStrategy<Wait>,
    step: BoxedStrategy<Step>,
}

impl Level {
    fn innermost() -> Self {
        let action = plain_action();
        let wait = one_of![
            16 => leaf().prop_map(Wait::Leaf),
            3 => REGISTER.prop_map(Wait::Stashed),
            1 => Just(Wait::Yield),
            1 => (clock(), maybe(span()), 0..3_u32)
                .prop_map(|(clock, interval, failures)| Wait::Until(clock, interval, failures)),
        ]
        .boxed();
        let step = one_of![1 => action.clone().prop_map(Step::Act), 1 => wait.clone().prop_map(Step::Await)];
        Self { action, wait, step: step.boxed() }
    }

    fn start(&self) -> impl Strategy<Value = Action> + use<> {
        (weighted(0.25), ownership(), list(self.step.clone(), 1..7))
            .prop_map(|(queued, owner, body)| Action::Start { queued, owner, body })
    }

    fn push(&self) -> impl Strategy<Value = Action> + use<> {
        (select(&[0, 0, 0, 1, 2]), weighted(0.3), list(self.step.clone(), 0..4))
            .prop_map(|(queue, at_front, body)| Action::Push { queue, at_front, body })
    }

    fn guard(&self) -> impl Strategy<Value = Guard> + use<> {
        one_of![
            3 => list(self.action.clone(), 0..3).prop_map(Guard::Destructor),
            3 => list(self.action.clone(), 0..3).prop_map(Guard::Defer),
            3 => (maybe(which()), scale())
                .prop_map(|(which, factor)| Guard::ScaleTime(which, factor)),
            1 => RECENT.prop_map(Guard::CancelOnDrop),
        ]
    }

    fn around(&self, innermost: &Self) -> Self {
        let action = one_of![
            12 => innermost.action.clone(),
            4 => self.start(),
            1 => self.push(),
            1 => list(self.action.clone(), 1..4).prop_map(Action::With),
            1 => (REGISTER, self.guard()).prop_map(|(at, guard)| Action::Keep(at, Some(guard))),
        ]
        .boxed();
        let arm = || self.wait.clone().prop_map(Box::new);
        let wait = one_of![
            16 => innermost.wait.clone(),
            2 => list(self.step.clone(), 1..4).prop_map(Wait::Block),
            3 => (select(&[Pair::Race, Pair::Race, Pair::All]), arm(), arm())
                .prop_map(|(pair, left, right)| Wait::Pair(pair, left, right)),
            1 => vec(self.wait.clone(), 0..4).prop_map(Wait::RaceList),
            1 => vec(self.wait.clone(), 0..4).prop_map(Wait::AllList),
            2 => (clock(), span(), arm()).prop_map(|(on, span, arm)| Wait::Timeout(on, span, arm)),
            3 => (maybe(which()), scale(), span()).prop_map(|(on, by, span)| Wait::Lasting(on, by, span)),
            1 => (maybe(which()), scale(), 0..3_u32).prop_map(|(on, by, n)| Wait::LastingFrames(on, by, n)),
            1 => (REGISTER, arm()).prop_map(|(token, arm)| Wait::Guarded(token, arm)),
        ]
        .boxed();
        let step = one_of![
            8 => action.clone().prop_map(Step::Act),
            6 => wait.clone().prop_map(Step::Await),
            2 => self.guard().prop_map(Step::Hold),
            1 => (2..5_u32, list(self.step.clone(), 1..4)).prop_map(|(n, it)| Step::Repeat(n, it)),
        ];
        Self { action, wait, step: step.boxed() }
    }
}

/// Turns that use everything.
fn any_turn() -> impl Strategy<Value = Turn> {
    let innermost = Level::innermost();
    let level = (0..NESTING).fold(Level::innermost(), |level, _| level.around(&innermost));
    one_of![
        7 => dt().prop_map(|dt| Turn::Run(Phase::Tick(dt))),
        3 => select(vec![Turn::Run(Phase::Late), Turn::Run(Phase::Physics), Turn::ShrinkToFit]),
        7 => level.action.clone().prop_map(Turn::Act),
        4 => level.start().prop_map(Turn::Act),
        1 => handler(level.action.clone()),
    ]
}

/// Turns about little but timers, which sequences and handlers change in the middle of a frame.
fn timing_turn() -> impl Strategy<Value = Turn> {
    let action = one_of![6 => timer_action(), 1 => plain_action()].boxed();
    let leaf = one_of![
        3 => span().prop_map(|span| Leaf::Seconds(Clock::Game, span)),
        2 => (which(), timer_kind()).prop_map(|(which, kind)| Leaf::Expiry(which, kind)),
        1 => leaf(),
    ];
    let mut level = Level::innermost();
    level.action = action.clone();
    level.step = one_of![
        6 => action.clone().prop_map(Step::Act),
        4 => leaf.prop_map(Wait::Leaf).prop_map(Step::Await),
        1 => level.guard().prop_map(Step::Hold),
    ]
    .boxed();
    one_of![
        3 => dt().prop_map(|dt| Turn::Run(Phase::Tick(dt))),
        4 => action.clone().prop_map(Turn::Act),
        3 => level.start().prop_map(Turn::Act),
        1 => handler(one_of![5 => action, 1 => level.start()]),
    ]
}

/// Turns about little but entities' clocks, which change or end under pending waits and timers.
/// That takes too many coincidences for [`any_turn`].
fn rescaling_turn() -> impl Strategy<Value = Turn> {
    let scale = || select(&[Some(0.0), Some(0.5), Some(2.0), Some(3.0), None]);
    let leaf = || {
        one_of![
            6 => span().prop_map(|span| Leaf::Seconds(Clock::Owner, span)),
            2 => (1..4_u32).prop_map(|n| Leaf::GameFrames(Clock::Owner, n)),
            1 => which().prop_map(|which| Leaf::Expiry(which, TimerKind::Fuse)),
        ]
    };
    let start = |step: BoxedStrategy<Step>| {
        (which().prop_map(Ownership::On), list(step, 1..6))
            .prop_map(|(owner, body)| Action::Start { queued: false, owner, body })
    };
    let step_around = |start: BoxedStrategy<Action>| {
        let action = one_of![
            4 => start,
            3 => (which(), scale()).prop_map(|(it, scale)| Action::Edit(it, Edit::SetScale(scale))),
            3 => (which(), edit()).prop_map(|(which, edit)| Action::Edit(which, edit)),
            1 => Just(Action::Edit(Which::Owner, Edit::Despawn)),
            3 => (REGISTER, scale()).prop_map(|(at, scale)| Action::Spawn(at, scale)),
            3 => (REGISTER, leaf()).prop_map(|(register, leaf)| Action::Stash(register, leaf)),
        ];
        let wait = one_of![3 => leaf().prop_map(Wait::Leaf), 1 => REGISTER.prop_map(Wait::Stashed)];
        one_of![2 => action.prop_map(Step::Act), 1 => wait.prop_map(Step::Await)].boxed()
    };
    let inner = start(step_around(Just(Action::Observe).boxed()));
    one_of![
        2 => dt().prop_map(|dt| Turn::Run(Phase::Tick(dt))),
        3 => start(step_around(inner.boxed())).prop_map(Turn::Act),
    ]
}

/// Turns about little but who wakes or ends whom, and in which order.
fn waking_turn() -> impl Strategy<Value = Turn> {
    let action = || {
        one_of![
            4 => REGISTER.prop_map(|signal| Action::Control(Control::Emit(signal, 0))),
            2 => which().prop_map(|which| Action::Edit(which, Edit::Despawn)),
            2 => REGISTER.prop_map(|register| Action::Spawn(register, None)),
            2 => REGISTER.prop_map(|at| Action::Sequence(Who::Running, SequenceOp::CancelWith(at))),
            1 => REGISTER.prop_map(|token| Action::Control(Control::CancelToken(token))),
            3 => plain_action(),
        ]
    };
    let leaf = one_of![
        2 => REGISTER.prop_map(Leaf::Signal),
        2 => which().prop_map(Leaf::Despawned),
        1 => leaf(),
    ];
    let mut level = Level::innermost();
    let wait = leaf.prop_map(Wait::Leaf).prop_map(Step::Await).boxed();
    level.step = one_of![1 => action().prop_map(Step::Act), 1 => wait].boxed();
    level.step = one_of![1 => level.start().prop_map(Step::Act), 6 => level.step.clone()].boxed();
    one_of![
        1 => Just(Turn::Run(Phase::Tick(0.1))),
        3 => action().prop_map(Turn::Act),
        3 => level.start().prop_map(Turn::Act),
    ]
}

/// Turns about little but action queues: who has the turn, and how it is passed on.
fn queueing_turn() -> impl Strategy<Value = Turn> {
    let op = select(&[SequenceOp::Cancel, SequenceOp::Suspend, SequenceOp::Resume]);
    let action = one_of![
        3 => (RECENT, op).prop_map(|(back, op)| Action::Sequence(Who::Recent(back), op)),
        1 => Just(Action::Control(Control::ClearQueue(0))),
        1 => new_queue(),
        3 => plain_action(),
    ]
    .boxed();
    let mut level = Level::innermost();
    for _ in 0..2 {
        level.step = one_of![
            2 => level.push().prop_map(Step::Act),
            2 => action.clone().prop_map(Step::Act),
            4 => level.wait.clone().prop_map(Step::Await),
            1 => Just(Step::Await(Wait::Leaf(Leaf::Idle(0)))),
            1 => level.guard().prop_map(Step::Hold),
        ]
        .boxed();
    }
    one_of![
        3 => dt().prop_map(|dt| Turn::Run(Phase::Tick(dt))),
        4 => level.push().prop_map(Turn::Act),
        1 => level.start().prop_map(Turn::Act),
        2 => action.prop_map(Turn::Act),
    ]
}

/// Turns with timers and clocks but no sequences, so that all of the game can be saved.
fn saving_turn() -> impl Strategy<Value = Turn> {
    #[cfg(feature = "serde")]
    let reload = Just(Turn::Reload);
    #[cfg(not(feature = "serde"))]
    let reload = Just(Turn::ShrinkToFit);
    one_of![
        3 => dt().prop_map(|dt| Turn::Run(Phase::Tick(dt))),
        7 => timer_action().prop_map(Turn::Act),
        1 => handler(timer_action()),
        2 => reload,
    ]
}

pub fn program() -> impl Strategy<Value = Program> {
    let game_loop = one_of![
        3 => vec(any_turn(), 0..40),
        1 => vec(rescaling_turn(), 0..30),
        1 => vec(waking_turn(), 0..40),
        1 => vec(queueing_turn(), 0..30),
        2 => vec(timing_turn(), 0..40),
        1 => vec(saving_turn(), 0..60),
    ];
    // Waking the pool costs more than all the rest of a program.
    let sweep = one_of![15 => select(&[Sweep::Serial, Sweep::Auto]), 1 => Just(Sweep::Parallel)];
    let max_depth = select(&[16, 16, 16, 4, 3, 2, 1, 0]);
    let max_turns = select(&[60, 60, 20, 5, 1, 0]);
    (sweep, max_depth, max_turns, any::<bool>(), game_loop, any::<bool>()).prop_map(
        |(sweep, max_depth, max_turns, has_panic_hook, game_loop, tidies_up)| Program {
            sweep,
            max_depth,
            max_turns,
            has_panic_hook,
            game_loop,
            tidies_up,
        },
    )
}
