//! Circular lists threaded through the items of a vector or slab. They keep insertion order,
//! remove any item in constant time and never allocate.

use std::ops::{Index, IndexMut};

const EMPTY: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Neighbours {
    previous: u32,
    next: u32,
}

impl Neighbours {
    pub const UNLINKED: Self = Self { previous: EMPTY, next: EMPTY };

    /// A node that is in no ring can use its neighbours to link a free list.
    pub fn free(next_free: u32) -> Self {
        Self { previous: EMPTY, next: next_free }
    }

    pub fn next(self) -> u32 {
        self.next
    }

    pub fn next_free(self) -> u32 {
        self.next
    }
}

pub(crate) trait Node {
    fn neighbours(&self) -> Neighbours;
    fn neighbours_mut(&mut self) -> &mut Neighbours;
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Ring {
    first: u32,
}

impl Default for Ring {
    fn default() -> Self {
        Self { first: EMPTY }
    }
}

impl Ring {
    pub fn first(self) -> Option<u32> {
        (self.first != EMPTY).then_some(self.first)
    }

    #[inline]
    pub fn push(&mut self, nodes: &mut impl IndexMut<usize, Output: Node>, index: u32) {
        let Some(next) = self.first() else {
            *nodes[index as usize].neighbours_mut() = Neighbours { previous: index, next: index };
            self.first = index;
            return;
        };
        let previous = nodes[next as usize].neighbours().previous;
        *nodes[index as usize].neighbours_mut() = Neighbours { previous, next };
        nodes[previous as usize].neighbours_mut().next = index;
        nodes[next as usize].neighbours_mut().previous = index;
    }

    /// Makes one of its nodes the first, so that those before it come last.
    pub fn turn_to(&mut self, index: u32) {
        self.first = index;
    }

    pub fn push_front(&mut self, nodes: &mut impl IndexMut<usize, Output: Node>, index: u32) {
        self.push(nodes, index);
        self.first = index;
    }

    #[inline]
    pub fn remove(&mut self, nodes: &mut impl IndexMut<usize, Output: Node>, index: u32) {
        let Neighbours { previous, next } = nodes[index as usize].neighbours();
        if next == index {
            self.first = EMPTY;
            return;
        }
        nodes[previous as usize].neighbours_mut().next = next;
        nodes[next as usize].neighbours_mut().previous = previous;
        if self.first == index {
            self.first = next;
        }
    }

    /// Whether the node's neighbours both point back at it, and are of its `group`.
    pub fn is_linked<N: Node, G: PartialEq>(
        nodes: &[N],
        index: u32,
        group: impl Fn(&N) -> G,
    ) -> bool {
        let node = &nodes[index as usize];
        let Neighbours { previous, next } = node.neighbours();
        let (previous, next) = (&nodes[previous as usize], &nodes[next as usize]);
        (previous.neighbours().next, next.neighbours().previous) == (index, index)
            && group(next) == group(node)
    }

    pub fn walk(self, nodes: &impl Index<usize, Output: Node>) -> Walk {
        let last = self.first().map_or(EMPTY, |first| nodes[first as usize].neighbours().previous);
        Walk { next: self.first, last }
    }
}

/// A cursor that borrows nothing, so the item that it just gave may be changed or removed.
pub(crate) struct Walk {
    next: u32,
    last: u32,
}

impl Walk {
    pub fn next(&mut self, nodes: &impl Index<usize, Output: Node>) -> Option<u32> {
        let index = self.next;
        if index == EMPTY {
            return None;
        }
        self.next =
            if index == self.last { EMPTY } else { nodes[index as usize].neighbours().next };
        Some(index)
    }
}
