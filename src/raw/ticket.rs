//! An inbox and a number in one thread-safe word: a sequence's waker, or a timer's key.
//!
//! 256 numbers share one `Arc`, aligned so that the low byte of its address is free to tell them
//! apart. Making a ticket therefore allocates nothing, and it fits a waker on 32-bit targets.

use std::{
    cell::{Ref, RefCell},
    mem::ManuallyDrop,
    ops::Deref,
    ptr::NonNull,
    sync::Arc,
    task::{RawWaker, RawWakerVTable, Waker},
};

use crate::{engine, inbox::Inbox};

const GROUP: usize = align_of::<Group>();

#[repr(align(256))]
struct Group {
    inbox: Arc<Inbox>,
    first: u32,
}

/// Points into a group that it holds one count of.
pub(crate) struct Ticket(NonNull<()>);

// SAFETY: it is an `Arc<Group>`, and `Group` is `Send + Sync`.
unsafe impl Send for Ticket where Group: Send + Sync {}
// SAFETY: as above.
unsafe impl Sync for Ticket where Group: Send + Sync {}

impl Ticket {
    #[inline]
    fn group_pointer(&self) -> *const Group {
        self.0.as_ptr().map_addr(|address| address & !(GROUP - 1)).cast()
    }

    #[inline]
    fn group(&self) -> &Group {
        // SAFETY: our count keeps the group alive.
        unsafe { &*self.group_pointer() }
    }

    #[inline]
    pub fn inbox(&self) -> &Inbox {
        &self.group().inbox
    }

    #[inline]
    pub fn number(&self) -> u32 {
        self.group().first + (self.0.addr().get() % GROUP) as u32
    }

    /// # Safety
    /// `data` must come from `Tickets::pointer`, and its group must outlive the result.
    #[inline]
    unsafe fn borrowed(data: *const ()) -> ManuallyDrop<Self> {
        // SAFETY: it points into an allocation.
        ManuallyDrop::new(Self(unsafe { NonNull::new_unchecked(data.cast_mut()) }))
    }

    fn add_count(&self) {
        // SAFETY: the pointer is that of a live `Arc`.
        unsafe { Arc::increment_strong_count(self.group_pointer()) };
    }

    /// Tells our wakers apart without following their pointers. It is never zero.
    #[inline]
    pub fn identity(waker: &Waker) -> Option<usize> {
        std::ptr::eq(waker.vtable(), &VTABLE).then(|| waker.data().addr())
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        // SAFETY: this gives up the count that we hold.
        unsafe { Arc::decrement_strong_count(self.group_pointer()) };
    }
}

static VTABLE: RawWakerVTable = RawWakerVTable::new(clone, wake, wake_by_ref, release);

// A waker with this table owns a count of its group, or is lent out and never dropped.

unsafe fn clone(data: *const ()) -> RawWaker {
    // SAFETY: the waker being cloned keeps the group alive.
    unsafe { Ticket::borrowed(data) }.add_count();
    RawWaker::new(data, &VTABLE)
}

unsafe fn wake_by_ref(data: *const ()) {
    // SAFETY: the waker being woken keeps the group alive.
    let ticket = unsafe { Ticket::borrowed(data) };
    engine::wake(ticket.inbox(), ticket.number());
}

unsafe fn wake(data: *const ()) {
    // SAFETY: the waker is passed by value, so it is alive until we release it.
    unsafe {
        wake_by_ref(data);
        release(data);
    }
}

unsafe fn release(data: *const ()) {
    // SAFETY: the waker is gone, so its count is ours to give up.
    drop(ManuallyDrop::into_inner(unsafe { Ticket::borrowed(data) }));
}

/// Issues the tickets of one inbox.
pub(crate) struct Tickets {
    inbox: Arc<Inbox>,
    groups: RefCell<Vec<Arc<Group>>>,
    /// Borrowed while wakers may be lent out; no group is removed then.
    lending: RefCell<()>,
}

impl Tickets {
    pub fn new(inbox: Arc<Inbox>) -> Self {
        Self { inbox, groups: RefCell::default(), lending: RefCell::default() }
    }

    #[inline]
    fn pointer(&self, number: u32) -> *const () {
        let (group, low_byte) = (number as usize / GROUP, number as usize % GROUP);
        // SAFETY: the reference is gone before anything can borrow `groups` mutably.
        let groups = unsafe { self.groups.try_borrow_unguarded() };
        let existing = groups.ok().and_then(|groups| groups.get(group)).map(Arc::as_ptr);
        existing.unwrap_or_else(|| self.add_group(group)).wrapping_byte_add(low_byte).cast()
    }

    #[cold]
    fn add_group(&self, group: usize) -> *const Group {
        self.reserve((group + 1) * GROUP);
        Arc::as_ptr(&self.groups.borrow()[group])
    }

    /// Makes the groups for the numbers below `count`.
    pub fn reserve(&self, count: usize) {
        let mut groups = self.groups.borrow_mut();
        for first in (groups.len() * GROUP..count).step_by(GROUP) {
            groups.push(Arc::new(Group { inbox: Arc::clone(&self.inbox), first: first as u32 }));
        }
    }

    #[inline]
    pub fn issue(&self, number: u32) -> Ticket {
        // SAFETY: `groups` holds the group until the new ticket has a count of its own.
        let ticket = unsafe { Ticket::borrowed(self.pointer(number)) };
        ticket.add_count();
        ManuallyDrop::into_inner(ticket)
    }

    #[inline]
    pub(super) fn lend(&self) -> Lender<'_> {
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
pub(super) struct Lender<'a> {
    tickets: &'a Tickets,
    _lending: Ref<'a, ()>,
}

impl Lender<'_> {
    #[inline]
    pub fn waker(&self, number: u32) -> impl Deref<Target = Waker> {
        // SAFETY: the result borrows `self`, which keeps the group in `groups`. It gives out only
        // `&Waker` and never drops it, so it needs no count.
        ManuallyDrop::new(unsafe { Waker::new(self.tickets.pointer(number), &VTABLE) })
    }
}
