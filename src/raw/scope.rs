//! Lends the scheduler and the game state to whatever runs further down the stack, which is how
//! a `Ctx` can be `Copy` and hold nothing.

use std::{
    any::TypeId,
    cell::{Cell, RefCell, RefMut},
    ptr,
    rc::Rc,
    task::Waker,
};

use hecs::World;

use super::ticket::Lender;
use crate::{GameState, engine::Core};

thread_local! {
    /// Null, or the innermost `Scope` on this thread's stack.
    static CURRENT: Cell<*const ()> = const { Cell::new(ptr::null()) };
}

pub(crate) struct Scope<'a> {
    core: &'a Rc<Core>,
    wakers: Lender<'a>,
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

impl Scope<'_> {
    #[inline]
    pub fn enter<S: GameState, R>(
        core: &Rc<Core>,
        state: Option<&mut S>,
        run: impl FnOnce(&Scope<'_>) -> R,
    ) -> R {
        struct Restore(*const ());

        impl Drop for Restore {
            #[inline]
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }

        let state = state.map(|state| RefCell::new(state as &mut dyn GameState));
        let scope =
            Scope { core, wakers: core.tickets.lend(), state_type: TypeId::of::<S>(), state };
        let _restore = Restore(CURRENT.replace(ptr::from_ref(&scope).cast()));
        run(&scope)
    }

    #[inline]
    pub fn with_current<R>(run: impl FnOnce(Option<&Scope<'_>>) -> R) -> R {
        // SAFETY: `enter` unpublishes a scope before it ends, by return or by panic, so this one
        // is further up our own stack. `run` must accept any lifetime, so it can keep nothing.
        run(unsafe { CURRENT.get().cast::<Scope<'_>>().as_ref() })
    }

    #[inline]
    pub fn core(&self) -> &Rc<Core> {
        self.core
    }

    #[inline]
    pub fn lends<S: 'static>(&self) -> bool {
        self.state_type == TypeId::of::<S>()
    }

    #[inline]
    pub fn waker(&self, sequence: u32) -> impl std::ops::Deref<Target = Waker> {
        self.wakers.waker(sequence)
    }

    #[inline]
    fn borrow(&self) -> Result<RefMut<'_, dyn GameState>, Unavailable> {
        let state = self.state.as_ref().ok_or(Unavailable::NotLent)?;
        let state = state.try_borrow_mut().map_err(|_| Unavailable::InUse)?;
        Ok(RefMut::map(state, |state| &mut **state))
    }

    #[inline]
    pub fn world(&self) -> Result<RefMut<'_, World>, Unavailable> {
        Ok(RefMut::map(self.borrow()?, GameState::world))
    }

    #[inline]
    pub fn state<S: 'static>(&self) -> Result<RefMut<'_, S>, Unavailable> {
        if !self.lends::<S>() {
            return Err(Unavailable::NotLent);
        }
        // SAFETY: `enter` made the trait object from a `&mut` of the type that was just checked.
        Ok(RefMut::map(self.borrow()?, |state| unsafe { &mut *ptr::from_mut(state).cast::<S>() }))
    }
}
