//! A shared value and a number in one thread-safe word, which can also serve as a waker.
//!
//! 256 numbers share one `Arc`, aligned so that the low byte of its address is free to tell them
//! apart. Making a ticket therefore allocates nothing, and it fits a waker on 32-bit targets.

use std::{
    cell::{Ref, RefCell},
    marker::PhantomData,
    mem::ManuallyDrop,
    ops::Deref,
    ptr::NonNull,
    sync::Arc,
    task::{RawWaker, RawWakerVTable, Waker},
};

const GROUP: usize = align_of::<Group<()>>();

/// What a ticket does when it is woken.
pub(crate) trait Wakeable: Send + Sync + 'static {
    fn wake(&self, number: u32);
}

#[repr(align(256))]
struct Group<T> {
    shared: Arc<T>,
    first: u32,
    generation: u32,
}

/// Points into a group that it holds one count of.
pub(crate) struct Ticket<T>(NonNull<()>, PhantomData<Arc<T>>);

// SAFETY: it is an `Arc<Group<T>>`, and these are the bounds under which that is.
unsafe impl<T: Send + Sync> Send for Ticket<T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for Ticket<T> {}

impl<T> Ticket<T> {
    fn first_of(group: Group<T>) -> Self {
        let pointer = Arc::into_raw(Arc::new(group)).cast_mut().cast();
        Self(NonNull::new(pointer).expect("an `Arc` is not null"), PhantomData)
    }

    fn data(&self) -> *const () {
        self.0.as_ptr()
    }

    fn group_pointer(&self) -> *const Group<T> {
        self.0.as_ptr().map_addr(|address| address & !(GROUP - 1)).cast()
    }

    fn group(&self) -> &Group<T> {
        // SAFETY: our count keeps the group alive.
        unsafe { &*self.group_pointer() }
    }

    pub fn shared(&self) -> &T {
        &self.group().shared
    }

    /// That of the [`Tickets`] that issued it.
    pub fn generation(&self) -> u32 {
        self.group().generation
    }

    pub fn number(&self) -> u32 {
        self.group().first + (self.0.addr().get() % GROUP) as u32
    }

    /// # Safety
    /// `data` must come from `Tickets::pointer`, and its group must outlive the result.
    unsafe fn borrowed(data: *const ()) -> ManuallyDrop<Self> {
        // SAFETY: it points into an allocation.
        ManuallyDrop::new(Self(unsafe { NonNull::new_unchecked(data.cast_mut()) }, PhantomData))
    }

    fn add_count(&self) {
        // SAFETY: the pointer is from `Arc::into_raw`, and our count keeps that `Arc` alive.
        unsafe { Arc::increment_strong_count(self.group_pointer()) };
    }
}

impl<T> Drop for Ticket<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this gives up the count that we hold.
        unsafe { Arc::decrement_strong_count(self.group_pointer()) };
    }
}

fn vtable<T: Wakeable>() -> &'static RawWakerVTable {
    const { &RawWakerVTable::new(clone::<T>, wake::<T>, wake_by_ref::<T>, release::<T>) }
}

// A waker with this table owns a count of its group, or is lent out and never dropped.

unsafe fn clone<T: Wakeable>(data: *const ()) -> RawWaker {
    // SAFETY: the waker being cloned keeps the group alive.
    unsafe { Ticket::<T>::borrowed(data) }.add_count();
    RawWaker::new(data, vtable::<T>())
}

unsafe fn wake_by_ref<T: Wakeable>(data: *const ()) {
    // SAFETY: the waker being woken keeps the group alive.
    let ticket = unsafe { Ticket::<T>::borrowed(data) };
    ticket.shared().wake(ticket.number());
}

unsafe fn wake<T: Wakeable>(data: *const ()) {
    // SAFETY: the waker is passed by value, so it is alive until we release it.
    unsafe {
        wake_by_ref::<T>(data);
        release::<T>(data);
    }
}

unsafe fn release<T>(data: *const ()) {
    // SAFETY: the waker is gone, so its count is ours to give up.
    drop(ManuallyDrop::into_inner(unsafe { Ticket::<T>::borrowed(data) }));
}

/// Issues the tickets of one shared value.
pub(crate) struct Tickets<T> {
    shared: Arc<T>,
    generation: u32,
    /// The first ticket of each group.
    groups: RefCell<Vec<Ticket<T>>>,
    /// Borrowed while wakers may be lent out; no group is removed then.
    lending: RefCell<()>,
}

impl<T> Tickets<T> {
    pub fn new(shared: Arc<T>, generation: u32) -> Self {
        Self { shared, generation, groups: RefCell::default(), lending: RefCell::default() }
    }

    fn pointer(&self, number: u32) -> *const () {
        let (group, low_byte) = (number as usize / GROUP, number as usize % GROUP);
        // SAFETY: the reference is gone before anything can borrow `groups` mutably.
        let groups = unsafe { self.groups.try_borrow_unguarded() };
        let existing = groups.ok().and_then(|groups| groups.get(group)).map(Ticket::data);
        existing.unwrap_or_else(|| self.add_group(group)).wrapping_byte_add(low_byte)
    }

    #[cold]
    fn add_group(&self, group: usize) -> *const () {
        self.reserve((group + 1) * GROUP);
        self.groups.borrow()[group].data()
    }

    /// Makes the groups for the numbers below `count`.
    pub fn reserve(&self, count: usize) {
        let mut groups = self.groups.borrow_mut();
        for first in (groups.len() * GROUP..count).step_by(GROUP) {
            let (shared, first) = (Arc::clone(&self.shared), first as u32);
            groups.push(Ticket::first_of(Group { shared, first, generation: self.generation }));
        }
    }

    #[inline]
    pub fn issue(&self, number: u32) -> Ticket<T> {
        // SAFETY: `groups` holds the group until the new ticket has a count of its own.
        let ticket = unsafe { Ticket::borrowed(self.pointer(number)) };
        ticket.add_count();
        ManuallyDrop::into_inner(ticket)
    }

    pub(super) fn lend(&self) -> Lender<'_, T> {
        Lender { tickets: self, _lending: self.lending.borrow() }
    }

    /// Lets go of the groups that no number below `count` needs.
    pub fn shrink_to(&self, count: usize) {
        if self.lending.try_borrow_mut().is_ok() {
            let mut groups = self.groups.borrow_mut();
            groups.truncate(count.div_ceil(GROUP));
            groups.shrink_to_fit();
        }
    }
}

/// Lends wakers without touching their counts, which keeps atomics off the resume path.
pub(super) struct Lender<'a, T> {
    tickets: &'a Tickets<T>,
    _lending: Ref<'a, ()>,
}

impl<T: Wakeable> Lender<'_, T> {
    pub fn waker(&self, number: u32) -> impl Deref<Target = Waker> {
        // SAFETY: the result borrows `self`, which keeps the group in `groups`. It gives out only
        // `&Waker` and never drops it, so it needs no count.
        ManuallyDrop::new(unsafe { Waker::new(self.tickets.pointer(number), vtable::<T>()) })
    }
}
