//! A weighted choice of strategies. `prop_oneof!` prepares every earlier arm as well, in order to
//! shrink to it, which costs several times as much as running the program.

use std::fmt::Debug;

use proptest::{
    prelude::*,
    strategy::{NewTree, ValueTree},
    test_runner::TestRunner,
};

/// Each strategy is listed as many times as its weight.
#[derive(Debug)]
pub struct OneOf<T>(pub Vec<BoxedStrategy<T>>);

impl<T: Debug> Strategy for OneOf<T> {
    type Tree = Box<dyn ValueTree<Value = T>>;
    type Value = T;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let choice = (0..self.0.len()).new_tree(runner)?.current();
        self.0[choice].new_tree(runner)
    }
}

macro_rules! one_of {
    ($($weight:literal => $strategy:expr),+ $(,)?) => {
        $crate::one_of::OneOf([$(vec![$strategy.boxed(); $weight]),+].concat())
    };
}

pub(crate) use one_of;

/// Mostly `Some`.
pub fn maybe<T: Clone + Debug + 'static>(
    strategy: impl Strategy<Value = T> + 'static,
) -> OneOf<Option<T>> {
    one_of![2 => strategy.prop_map(Some), 1 => Just(None)]
}
