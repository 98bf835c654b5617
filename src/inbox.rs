//! The one place where other threads, and destructors that cannot reach the scheduler, leave
//! word for it. Nothing here panics or runs the game's code.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, Ordering},
};

use crate::base::lock;

/// Something has ended. Endings count at once, even in the middle of a tick.
#[derive(Clone, Copy)]
pub(crate) enum Ending {
    Timer { row: u32 },
    Owner { id: u32, tie: u32 },
    Sequence { index: u32, serial: u64 },
}

#[derive(Default)]
pub(crate) struct Inbox {
    has_wakes: AtomicBool,
    has_endings: AtomicBool,
    mail: Mutex<Mail>,
}

#[derive(Default)]
struct Mail {
    wakes: Vec<u32>,
    /// One bit a sequence, set while it is in `wakes`, which therefore stays bounded.
    woken: Vec<u64>,
    /// Each with the number of `wakes` that came before it.
    endings: Vec<(Ending, u32)>,
    closed: bool,
}

fn bit_of(sequence: u32) -> (usize, u64) {
    (sequence as usize / 64, 1 << (sequence % 64))
}

impl Inbox {
    pub fn wake(&self, sequence: u32) {
        let mut mail = lock(&self.mail);
        if mail.closed {
            return;
        }
        let (word, bit) = bit_of(sequence);
        if word >= mail.woken.len() {
            mail.woken.resize(word + 1, 0);
        }
        if mail.woken[word] & bit == 0 {
            mail.woken[word] |= bit;
            mail.wakes.push(sequence);
            self.has_wakes.store(true, Ordering::Relaxed);
        }
    }

    pub fn end(&self, ending: Ending) {
        let mut mail = lock(&self.mail);
        let wakes_before = mail.wakes.len() as u32;
        mail.endings.push((ending, wakes_before));
        self.has_endings.store(true, Ordering::Relaxed);
    }

    // The two flags are written under the lock and guard no data, so `Relaxed` is enough.
    #[inline]
    pub fn has_wakes(&self) -> bool {
        self.has_wakes.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn has_endings(&self) -> bool {
        self.has_endings.load(Ordering::Relaxed)
    }

    /// Takes the endings, and with them the wakes if there is a place for those.
    #[inline]
    pub fn take(&self, endings: &mut Vec<(Ending, u32)>, wakes: Option<&mut Vec<u32>>) {
        let mail = &mut *lock(&self.mail);
        self.has_endings.store(false, Ordering::Relaxed);
        endings.append(&mut mail.endings);
        if let Some(wakes) = wakes {
            self.has_wakes.store(false, Ordering::Relaxed);
            for &sequence in &mail.wakes {
                mail.woken[bit_of(sequence).0] = 0;
            }
            wakes.append(&mut mail.wakes);
        }
    }

    /// Discards wakes from now on. Endings still count, for the `Commands` that are left.
    pub fn close(&self) {
        lock(&self.mail).closed = true;
    }

    pub fn is_closed(&self) -> bool {
        lock(&self.mail).closed
    }

    pub fn shrink_to_fit(&self) {
        let mut mail = lock(&self.mail);
        while mail.woken.pop_if(|word| *word == 0).is_some() {}
        mail.woken.shrink_to_fit();
        mail.wakes.shrink_to_fit();
        mail.endings.shrink_to_fit();
    }
}
