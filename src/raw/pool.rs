//! Storage for futures: blocks of a few sizes, cut from chunks and reused.

use std::{
    alloc::{self, Layout},
    any::Any,
    cell::{Cell, OnceCell, RefCell},
    mem::ManuallyDrop,
    pin::Pin,
    ptr::NonNull,
    rc::Rc,
    slice,
    task::{Context, Poll},
};

use pin_project_lite::pin_project;
use prefetch_index::prefetch_index;

use crate::raw::Task;

const MAX_TASK_BYTES: usize = 1 << 20;
const CHUNK_BYTES: usize = 16 << 10;
const CACHE_LINE: usize = 64;
/// A block holds a task and a pointer, which at worst is padded to the task's size.
const CLASSES: usize = class_of(2 * MAX_TASK_BYTES).0 + 1;

/// The class and block size for `size` bytes: steps of 8 up to 128, then eight per doubling.
///
/// A step is a power of two, so a block size is a multiple of every power of two that divides
/// `size`, and hence of the alignment of any type of that size.
const fn class_of(size: usize) -> (usize, usize) {
    let step_bits = ((size - 1) | 127).ilog2() as usize - 3;
    let steps = size.div_ceil(1 << step_bits);
    ((step_bits - 3) * 8 + steps, steps << step_bits)
}

pin_project! {
    /// `Pooled` finds the class at the block's own address.
    #[repr(C)]
    struct Block<T> {
        class: ManuallyDrop<Rc<Class>>,
        #[pin]
        task: T,
    }
}

// The block is the trait object, so that a call need not work out where the task starts.
impl<T: Task> Task for Block<T> {
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        self.project().task.poll(context)
    }

    fn take_output(self: Pin<&mut Self>, target: &mut dyn Any) {
        self.project().task.take_output(target);
    }
}

/// The first bytes of a free block.
type NextFree = Option<NonNull<u8>>;

/// Blocks of one size. Every block in use holds the class, so no chunk is freed under a task.
struct Class {
    block_size: usize,
    first_free: Cell<NextFree>,
    chunks: RefCell<Vec<NonNull<u8>>>,
}

impl Class {
    fn blocks_per_chunk(&self) -> usize {
        (CHUNK_BYTES / self.block_size).max(1)
    }

    fn chunk_layout(&self) -> Layout {
        let align = CACHE_LINE.max(1 << self.block_size.trailing_zeros());
        Layout::from_size_align(self.blocks_per_chunk() * self.block_size, align)
            .expect("a chunk is at most a few megabytes")
    }

    #[cold]
    fn add_chunk(&self) -> NonNull<u8> {
        let layout = self.chunk_layout();
        // SAFETY: a chunk holds at least one block, so its size is not zero.
        let chunk = NonNull::new(unsafe { alloc::alloc(layout) })
            .unwrap_or_else(|| alloc::handle_alloc_error(layout));
        self.chunks.borrow_mut().push(chunk);
        for index in (0..self.blocks_per_chunk()).rev() {
            // SAFETY: the block lies inside the new chunk, and nothing else refers to it.
            unsafe { self.give_back(chunk.add(index * self.block_size)) };
        }
        chunk
    }

    #[inline]
    fn take(&self) -> NonNull<u8> {
        let block = self.first_free.get().unwrap_or_else(|| self.add_chunk());
        // SAFETY: it is the first free block, so `give_back` wrote its successor there.
        self.first_free.set(unsafe { block.cast().read() });
        block
    }

    /// # Safety
    /// `block` must be one of this class's blocks, neither in use nor already free.
    unsafe fn give_back(&self, block: NonNull<u8>) {
        // SAFETY: the block is ours to write, and its size and address are multiples of 8.
        unsafe { block.cast().write(self.first_free.replace(Some(block))) };
    }

    fn take_all_free(&self) -> Vec<NonNull<u8>> {
        std::iter::from_fn(|| self.first_free.get().map(|_| self.take())).collect()
    }

    fn shrink_to_fit(&self) {
        let mut free = self.take_all_free();
        free.sort_unstable();
        let (layout, mut chunks) = (self.chunk_layout(), self.chunks.borrow_mut());
        chunks.retain(|&chunk| {
            let start = free.partition_point(|&block| block < chunk);
            let count = free[start..]
                .partition_point(|block| block.addr().get() - chunk.addr().get() < layout.size());
            if count == self.blocks_per_chunk() {
                // SAFETY: all of its blocks are free, and have just been taken off the free list.
                unsafe { alloc::dealloc(chunk.as_ptr(), layout) };
                return false;
            }
            for &block in free[start..start + count].iter().rev() {
                // SAFETY: it came off the free list, and lies in this chunk and no other.
                unsafe { self.give_back(block) };
            }
            true
        });
        chunks.shrink_to_fit();
    }
}

impl Drop for Class {
    #[inline]
    fn drop(&mut self) {
        let layout = self.chunk_layout();
        for chunk in self.chunks.get_mut() {
            // SAFETY: no block is in use, or it would hold the class. `add_chunk` used this layout.
            unsafe { alloc::dealloc(chunk.as_ptr(), layout) };
        }
    }
}

pub(crate) struct Pool {
    classes: [OnceCell<Rc<Class>>; CLASSES],
}

impl Pool {
    pub fn new() -> Self {
        Self { classes: [const { OnceCell::new() }; CLASSES] }
    }

    fn class<T>(&self) -> &Rc<Class> {
        let (index, block_size) = const {
            assert!(
                size_of::<T>() <= MAX_TASK_BYTES,
                "a sequence may take at most 1 MiB: keep its large values in a Box or Vec"
            );
            class_of(size_of::<Block<T>>())
        };
        self.classes[index].get_or_init(|| {
            Rc::new(Class { block_size, first_free: Cell::new(None), chunks: RefCell::default() })
        })
    }

    /// The task is made once its block is known, so that it is built there and not copied. Should
    /// `make` panic, the block is leaked.
    #[inline]
    pub fn store<T: Task + 'static>(&self, make: impl FnOnce() -> T) -> Pooled {
        let class = self.class::<T>();
        let block = class.take().cast::<Block<T>>();
        let class = ManuallyDrop::new(Rc::clone(class));
        // SAFETY: the block is unused, and `class_of` makes it large and aligned enough.
        unsafe {
            (&raw mut (*block.as_ptr()).task).write(make());
            (&raw mut (*block.as_ptr()).class).write(class);
        }
        Pooled(block)
    }

    /// Makes sure that `count` tasks of type `T` can be stored without allocating.
    pub fn reserve<T>(&self, count: usize) {
        let class = self.class::<T>();
        let blocks: Vec<_> = (0..count).map(|_| class.take()).collect();
        for block in blocks.into_iter().rev() {
            // SAFETY: it was just taken from this class and never used.
            unsafe { class.give_back(block) };
        }
    }

    pub fn shrink_to_fit(&self) {
        self.classes.iter().filter_map(OnceCell::get).for_each(|class| class.shrink_to_fit());
    }
}

/// Owns a pinned task in a block.
pub(crate) struct Pooled(NonNull<dyn Task>);

impl Pooled {
    #[inline]
    pub fn get(&mut self) -> Pin<&mut dyn Task> {
        // SAFETY: we alone own the block, and the task stays there until `drop` drops it in place.
        unsafe { Pin::new_unchecked(self.0.as_mut()) }
    }

    /// Fetches a cache line's worth of the block, from `offset` on.
    pub fn prefetch(&self, offset: usize) {
        // SAFETY: an empty slice of bytes needs only a non-null pointer.
        let start = unsafe { slice::from_raw_parts(self.0.cast::<u8>().as_ptr(), 0) };
        prefetch_index(start, offset);
        prefetch_index(start, offset + CACHE_LINE - 1);
    }
}

impl Drop for Pooled {
    #[inline]
    fn drop(&mut self) {
        /// Frees the block even if the task's destructor panics.
        struct GiveBack(Rc<Class>, NonNull<u8>);

        impl Drop for GiveBack {
            #[inline]
            fn drop(&mut self) {
                // SAFETY: the block came from this class, and its task has been dropped.
                unsafe { self.0.give_back(self.1) };
            }
        }

        // SAFETY: the block is initialised and never used again. It begins with its class, which
        // dropping it leaves alone, so each field is given up once.
        unsafe {
            let _give_back = GiveBack(self.0.cast::<Rc<Class>>().read(), self.0.cast());
            self.0.drop_in_place();
        }
    }
}
