//! Keeps a subject on a thread of its own. That thread runs only while the caller waits for it.
//!
//! All such threads are held to one core. Cores differ: by design, or because another virtual machine
//! is busy on one of them. That moves a ratio by more than a third.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use super::{Plan, Subject, Turn};

pub struct PeerThread {
    /// `None` ends the thread.
    plans: Sender<Option<Plan>>,
    turns: Receiver<Turn>,
}

impl PeerThread {
    pub fn start<S: Subject>(build: impl FnOnce() -> S + Send + 'static) -> Self {
        let (plans, requests) = channel::<Option<Plan>>();
        let (results, turns) = channel();
        thread::spawn(move || {
            let core = core_affinity::get_core_ids().and_then(|mut cores| cores.pop());
            core.map(core_affinity::set_for_current);
            let mut subject = build();
            while let Ok(Some(plan)) = requests.recv() {
                let _ = results.send(plan.take_turn(&mut subject));
            }
        });
        let peer = Self { plans, turns };
        // An empty turn ends when the subject is built.
        peer.take_turn(Plan::new(1, 0));
        peer
    }

    pub fn take_turn(&self, plan: Plan) -> Turn {
        let _ = self.plans.send(Some(plan));
        self.turns.recv().expect("the peer panicked")
    }
}

impl Drop for PeerThread {
    /// Waits until the subject is dropped, so that freeing it cannot disturb the next measurement.
    fn drop(&mut self) {
        let _ = self.plans.send(None);
        let _ = self.turns.recv();
    }
}
