//! A scheduler's batches of tweens and of conditions. They hold the game's closures, so they are outside the runtime.

use std::{
    any::{Any, TypeId},
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

use foldhash::HashMap;
use hecs::World;

use crate::tables::{Condition, ConditionId, Conditions, TweenId, Verdict};

/// Why a playing tween writes (O6).
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Occasion {
    /// Step 3 begins, or code of its target is about to run.
    Usual,
    /// Another tween is about to start on its target.
    NewTween,
}

/// The rows of the tweens of one type. `C` is the scheduler's core.
pub(crate) trait Batch<C> {
    /// The tween in the first row.
    fn first(&self) -> Option<TweenId>;

    /// Writes every row, with the clean-up that each write causes.
    fn write_all(&self, core: &C);

    /// Writes one row for the current moment.
    fn write_one(&self, core: &C, index: u32, occasion: Occasion);

    fn forget_deadline(&self, index: u32);

    fn shrink_to_fit(&self, core: &C);
}

/// The closures of the `until_owner` tests of one type.
pub(crate) trait Tests<C> {
    /// Runs tests from the cursor on, and moves the cursor past those that fail. Stops after a test that
    /// disturbs the batch (see `acting`). Returns the verdict on the condition at the cursor, or `Failed`
    /// if every test failed.
    fn run(&self, core: &C, world: &World, table: &Conditions, cursor: &mut Cursor) -> Verdict;

    /// Drops a closure.
    fn forget(&self, key: u32);

    fn shrink_to_fit(&self);
}

pub(crate) struct Cursor {
    pub at: ConditionId,
    /// How many conditions from there on are to be tested.
    pub left: u32,
}

impl Cursor {
    /// Moves past the current condition. Returns whether any are left.
    #[inline]
    pub fn pass(&mut self, condition: &Condition) -> bool {
        *self = Self { at: condition.next(), left: self.left - 1 };
        self.left > 0
    }
}

pub(super) struct TweenBatches<C> {
    pub all: ByType<dyn Batch<C>>,
    /// Buffers, kept so that warm frames do not allocate.
    pub in_order: Cell<Vec<(u64, u16)>>,
    pub of_entity: Cell<Vec<TweenId>>,
}

impl<C> Default for TweenBatches<C> {
    fn default() -> Self {
        Self { all: ByType::new(), in_order: Cell::default(), of_entity: Cell::default() }
    }
}

pub(super) struct ConditionBatches<C> {
    pub tests: ByType<dyn Tests<C>>,
    /// Borrowed while tests run.
    pub table: RefCell<Conditions>,
    /// The conditions whose futures a test has dropped.
    pub abandoned: RefCell<Vec<ConditionId>>,
    /// The panics of tests, by condition number. Each is kept until the condition's future re-raises it.
    pub panics: RefCell<BTreeMap<u32, Box<dyn Any + Send>>>,
}

impl<C> Default for ConditionBatches<C> {
    fn default() -> Self {
        let (table, abandoned, panics) = Default::default();
        Self { tests: ByType::new(), table, abandoned, panics }
    }
}

/// At most one value of each type, found by that type or by a small number.
pub(super) struct ByType<T: ?Sized> {
    by_number: RefCell<Vec<Rc<T>>>,
    by_type: RefCell<HashMap<TypeId, Rc<dyn Any>>>,
}

impl<T: ?Sized> ByType<T> {
    fn new() -> Self {
        Self { by_number: RefCell::default(), by_type: RefCell::default() }
    }

    /// If there is no such value yet, `make` is given its number. `erase` is the cast to `T`.
    pub fn of_type<V: Any>(&self, make: impl FnOnce(u16) -> V, erase: fn(Rc<V>) -> Rc<T>) -> Rc<V> {
        if let Some(value) = self.by_type.borrow().get(&TypeId::of::<V>()) {
            return Rc::clone(value).downcast().expect("it is filed under its type");
        }
        let number = self.by_number.borrow().len().try_into();
        let value = Rc::new(make(number.expect("at most 65,536 types of tween, and of test")));
        self.by_number.borrow_mut().push(erase(Rc::clone(&value)));
        self.by_type.borrow_mut().insert(TypeId::of::<V>(), Rc::clone(&value) as _);
        value
    }

    pub fn get(&self, number: u16) -> Rc<T> {
        Rc::clone(&self.by_number.borrow()[usize::from(number)])
    }

    pub fn iter(&self) -> impl Iterator<Item = (u16, Rc<T>)> {
        (0..=u16::MAX).take(self.by_number.borrow().len()).map(|it| (it, self.get(it)))
    }
}
