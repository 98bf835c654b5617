//! Lends a host and the game state to whatever runs further down the stack, which is how a `Ctx`
//! can be `Copy` and hold nothing.

use std::{
    any::TypeId,
    cell::{Cell, RefCell, RefMut},
    marker::PhantomData,
    ptr,
    rc::Rc,
    task::Waker,
    thread::LocalKey,
};

use hecs::World;

use super::ticket::{Lender, Tickets, Wakeable};
use crate::base::state::GameState;

/// What a scope lends besides the game state.
pub(crate) trait Host: Sized + 'static {
    type Shared: Wakeable;

    /// A thread-local cannot be generic, so each host declares its own.
    fn current() -> &'static LocalKey<Current<Self>>;

    fn wakers(&self) -> &Tickets<Self::Shared>;
}

/// Null, or the innermost `Scope<H>` on this thread's stack.
pub(crate) struct Current<H>(Cell<*const ()>, PhantomData<fn(H) -> H>);

impl<H> Current<H> {
    pub const fn new() -> Self {
        Self(Cell::new(ptr::null()), PhantomData)
    }
}

pub(crate) struct Scope<'a, H: Host> {
    /// A clone and not a reference, which would be one more load in every call of a `Ctx`.
    core: Rc<H>,
    wakers: Lender<'a, H::Shared>,
    state_type: TypeId,
    /// If present, a value of `state_type`.
    state: Option<RefCell<&'a mut dyn GameState>>,
}

/// Why the game state cannot be had.
#[derive(Clone, Copy)]
pub(crate) enum Unavailable {
    InUse,
    NotLent,
}

impl<'scope, H: Host> Scope<'scope, H> {
    #[inline]
    pub fn enter<S: GameState, R>(
        core: &Rc<H>,
        state: Option<&mut S>,
        run: impl FnOnce(&Scope<'_, H>) -> R,
    ) -> R {
        struct Restore<'a>(&'a Cell<*const ()>, *const ());

        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                self.0.set(self.1);
            }
        }

        let state = state.map(|state| RefCell::new(state as &mut dyn GameState));
        let scope = Scope {
            core: Rc::clone(core),
            wakers: core.wakers().lend(),
            state_type: TypeId::of::<S>(),
            state,
        };
        H::current().with(|Current(current, _)| {
            let _restore = Restore(current, current.replace(ptr::from_ref(&scope).cast()));
            run(&scope)
        })
    }

    #[inline]
    pub fn with_current<R>(run: impl FnOnce(Option<&Scope<'_, H>>) -> R) -> R {
        let current = H::current().with(|current| current.0.get());
        // SAFETY: `enter` unpublishes a scope before it ends, by return or by panic, so this one
        // is further up our own stack. `run` must accept any lifetime, so it can keep nothing.
        run(unsafe { current.cast::<Scope<'_, H>>().as_ref() })
    }

    pub fn core(&self) -> &Rc<H> {
        &self.core
    }

    /// `None` if its state is of another type.
    #[inline]
    pub fn typed<S: 'static>(&self) -> Option<TypedScope<'_, 'scope, H, S>> {
        (self.state_type == TypeId::of::<S>()).then_some(TypedScope(self, PhantomData))
    }

    pub fn waker(&self, number: u32) -> impl std::ops::Deref<Target = Waker> {
        self.wakers.waker(number)
    }

    fn borrow(&self) -> Result<RefMut<'_, dyn GameState>, Unavailable> {
        let state = self.state.as_ref().ok_or(Unavailable::NotLent)?;
        let state = state.try_borrow_mut().map_err(|_| Unavailable::InUse)?;
        Ok(RefMut::map(state, |state| &mut **state))
    }

    #[inline]
    pub fn world(&self) -> Result<RefMut<'_, World>, Unavailable> {
        Ok(RefMut::map(self.borrow()?, GameState::world))
    }
}

/// A scope whose state is known to be an `S`.
pub(crate) struct TypedScope<'a, 'scope, H: Host, S>(&'a Scope<'scope, H>, PhantomData<fn(S) -> S>);

impl<'a, 'scope, H: Host, S> TypedScope<'a, 'scope, H, S> {
    pub fn scope(&self) -> &'a Scope<'scope, H> {
        self.0
    }

    #[inline]
    pub fn state(&self) -> Result<RefMut<'a, S>, Unavailable> {
        // SAFETY: `enter` made the trait object from a `&mut` of the type that `typed` has checked.
        Ok(RefMut::map(self.0.borrow()?, |state| unsafe { &mut *ptr::from_mut(state).cast::<S>() }))
    }
}
