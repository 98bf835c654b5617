//! Reads a file off-thread, with progress, a timeout and a retry.

use std::{
    fs::File,
    hash::{DefaultHasher, Hasher},
    io::{self, ErrorKind, Read},
    path::Path,
};

use hecs_wait::{Ctx, Job, JobControl};

use crate::{Game, say};

const ATTEMPTS: u32 = 3;
const TIMEOUT: f32 = 5.0;
const RETRY_AFTER: f32 = 0.5;

pub async fn load(
    cx: Ctx<Game>,
    read: impl FnOnce(&JobControl) -> io::Result<u64> + Clone + Send + 'static,
) -> io::Result<u64> {
    for _ in 1..ATTEMPTS {
        if let Ok(seed) = attempt(cx, Job::spawn_blocking(read.clone())).await {
            return Ok(seed);
        }
        cx.seconds(RETRY_AFTER).await;
    }
    attempt(cx, Job::spawn_blocking(read)).await
}

async fn attempt(cx: Ctx<Game>, read: Job<io::Result<u64>>) -> io::Result<u64> {
    cx.with(|game| game.loading = Some(read.control()));
    let _hide_progress = cx.defer(|game| game.loading = None);

    // A read that times out is dropped, and so cancelled.
    let outcome = cx.timeout(TIMEOUT, read).await.flatten().map_err(io::Error::other).flatten();
    match &outcome {
        Ok(_) => say(cx, "the map is read".into()),
        Err(error) => say(cx, format!("the map cannot be read: {error}")),
    }
    outcome
}

/// Boils a file down to the terrain's seed. It blocks.
pub fn read_seed(path: &Path, job: &JobControl) -> io::Result<u64> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    let (mut seed, mut block, mut done) = (DefaultHasher::new(), Vec::new(), 0);
    while !job.is_cancelled() {
        block.clear();
        if file.by_ref().take(64 * 1024).read_to_end(&mut block)? == 0 {
            return Ok(seed.finish());
        }
        seed.write(&block);
        done += block.len();
        job.set_progress(done as f32 / size as f32);
    }
    Err(ErrorKind::Interrupted.into())
}
