//! Lets the scenes of `support::every_frame` be timed.

use crate::measure::{Subject, digest};
use crate::support::every_frame::scene::Scene;

impl Subject for Box<dyn Scene> {
    fn frame(&mut self) {
        (**self).frame();
    }

    /// Leaves out the places, which agree only roughly.
    fn digest(&mut self) -> u64 {
        digest(self.state().into_iter().map(|(_, health)| health))
    }
}

#[cfg(test)]
mod tests {
    use crate::support::every_frame::{ALL, scene::agree};

    #[test]
    fn baselines_do_the_same_work_in_every_frame() {
        for workload in ALL {
            let (mut ours, mut by_hand) = ((workload.ours)(300), (workload.by_hand)(300));
            let before = ours.state();
            for _ in 0..600 {
                ours.frame();
                by_hand.frame();
                assert!(agree(&mut *ours, &mut *by_hand), "{}", workload.name);
            }
            assert_eq!(ours.state() == before, workload.name == "until");
        }
    }
}
