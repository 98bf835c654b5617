//! Threads take real time, so where game time matters these tests hold it still for them.

use std::{
    collections::BTreeSet,
    io::ErrorKind,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Instant,
};

use hecs_wait::{Handle, Job, Stopped};

use super::{
    terrain::{Chunk, Heights},
    *,
};

/// Turns a hang into a failure.
fn eventually(mut is_done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_done() {
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
        thread::yield_now();
    }
}

struct Run {
    scheduler: Scheduler<Game>,
    game: Game,
    rate: f64,
}

fn at_each_frame_rate(test: impl Fn(Run)) {
    for rate in [30.0, 60.0, 144.0] {
        test(Run { scheduler: Scheduler::new(), game: Game::default(), rate });
    }
}

impl Run {
    fn frame(&mut self) {
        self.scheduler.tick(&mut self.game, 1.0 / self.rate);
    }

    fn play(&mut self, seconds: f64) {
        (0..(seconds * self.rate).round() as u32).for_each(|_| self.frame());
    }

    fn load(
        &mut self,
        read: impl FnOnce(&JobControl) -> io::Result<u64> + Clone + Send + 'static,
    ) -> Handle<io::Result<u64>> {
        self.scheduler.start(&mut self.game, |cx| map::load(cx, read))
    }

    /// Holds time still until the attempt that is under way has ended.
    fn finish_attempt(&mut self) {
        eventually(|| {
            self.scheduler.tick(&mut self.game, 0.0);
            self.game.loading.is_none()
        });
    }

    fn stream(&mut self, generate: impl Fn(i32, &JobControl) -> Heights + Copy + Send + 'static) {
        let uploads = FrameBudget::items(1);
        self.scheduler.start(&mut self.game, move |cx| terrain::stream(cx, uploads, generate));
    }

    fn shown(&mut self) -> BTreeSet<i32> {
        let chunks = self.game.world.query_mut::<(&Chunk, &Heights)>();
        chunks.into_iter().map(|(chunk, _)| chunk.0).collect()
    }

    fn play_until_shown<const N: usize>(&mut self, expected: [i32; N]) {
        eventually(|| {
            let before = self.shown();
            self.frame();
            assert!(self.shown().difference(&before).count() <= 1, "over the frame's budget");
            self.shown() == expected.into()
        });
    }
}

fn flat(_index: i32, _job: &JobControl) -> Heights {
    Heights(vec![1.0])
}

#[test]
fn a_file_that_is_missing_at_first_is_read_by_the_retry() {
    at_each_frame_rate(|mut run| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("late.map");
        let read_from = path.clone();
        let mut load = run.load(move |job| {
            let seed = map::read_seed(&read_from, job)?;
            assert_eq!(job.progress(), 1.0);
            Ok(seed)
        });
        run.finish_attempt();
        fs::write(path, [7; 100_000]).unwrap();
        run.play(0.5);
        run.finish_attempt();

        assert!(run.game.timeline[0].starts_with("0.00 s  the map cannot be read"));
        assert_eq!(run.game.timeline[1..], ["0.50 s  the map is read"]);
        assert!(matches!(load.try_take(), Some(Ok(Ok(_)))));
    });
}

#[test]
fn the_third_failure_is_final() {
    at_each_frame_rate(|mut run| {
        let mut load = run.load(|_| Err(ErrorKind::PermissionDenied.into()));
        for _ in 0..3 {
            run.finish_attempt();
            run.play(0.5);
        }
        let denied = |at| format!("{at} s  the map cannot be read: permission denied");
        assert_eq!(run.game.timeline, ["0.00", "0.50", "1.00"].map(denied));
        let error = load.try_take().unwrap().unwrap().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::PermissionDenied);
    });
}

#[test]
fn a_read_that_hangs_shows_its_progress_times_out_and_is_cancelled() {
    at_each_frame_rate(|mut run| {
        let mut load = run.load(|job| {
            job.set_progress(0.25);
            eventually(|| job.is_cancelled());
            Ok(0)
        });
        let hud = run.game.loading.clone().unwrap();
        eventually(|| hud.progress() == 0.25);
        run.play(16.0);

        let timed_out = |at| format!("{at} s  the map cannot be read: {}", Stopped::TimedOut);
        assert_eq!(run.game.timeline, ["5.00", "10.50", "16.00"].map(timed_out));
        assert!(hud.is_cancelled() && run.game.loading.is_none());
        assert!(matches!(load.try_take(), Some(Ok(Err(_)))));
    });
}

#[test]
fn the_real_work_stops_once_it_is_cancelled() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let stalled = Job::spawn_blocking(|job| eventually(|| job.is_cancelled()));
    let cancelled = stalled.control();
    cancelled.cancel();
    assert_eq!(map::read_seed(file.path(), &cancelled).unwrap_err().kind(), ErrorKind::Interrupted);
    assert!(terrain::hills(1, 0, &cancelled).0.is_empty());
}

#[test]
fn chunks_follow_the_player_within_the_budget_and_are_generated_once() {
    at_each_frame_rate(|mut run| {
        run.stream(flat);
        run.play_until_shown([-2, -1, 0, 1, 2]);
        run.game.player = 1;
        run.play_until_shown([-1, 0, 1, 2, 3]);
        assert_eq!((run.game.world.len(), run.game.timeline.len()), (5, 6));
    });
}

#[test]
fn chunks_that_go_out_of_range_are_cancelled_begun_or_not() {
    at_each_frame_rate(|mut run| {
        let begun: &Mutex<Vec<i32>> = Box::leak(Box::default());
        let may_return: &AtomicBool = Box::leak(Box::default());
        run.stream(move |index, job| {
            if index < 10 {
                begun.lock().unwrap().push(index);
                eventually(|| job.is_cancelled() && may_return.load(SeqCst));
            }
            flat(index, job)
        });
        eventually(|| !begun.lock().unwrap().is_empty());
        run.game.player = 40;
        run.frame();
        may_return.store(true, SeqCst);
        run.play_until_shown([38, 39, 40, 41, 42]);

        assert!(begun.lock().unwrap().iter().all(|index| [0, 1].contains(index)));
        assert_eq!((run.game.world.len(), run.game.timeline.len()), (5, 5));
    });
}

#[test]
fn a_generator_that_panics_leaves_one_hole() {
    at_each_frame_rate(|mut run| {
        run.stream(|index, job| if index == 0 { panic!("bad noise") } else { flat(index, job) });
        run.play_until_shown([-2, -1, 1, 2]);
        eventually(|| {
            run.frame();
            run.game.timeline.iter().any(|line| line.ends_with("chunk 0 cannot be generated"))
        });
    });
}
