//! Chunks around the player are generated a few at a time, and applied within a frame's budget.

use hecs::Entity;
use hecs_wait::{Ctx, FrameBudget, JobControl, JobLimit};

use crate::{Game, say};

/// The chunks to keep, counted from the player's. The nearest are generated first.
const IN_RANGE: [i32; 5] = [0, 1, -1, 2, -2];
const JOBS_AT_ONCE: usize = 2;
const COLUMNS: i32 = 256;

pub struct Chunk(pub i32);

pub struct Heights(pub Vec<f32>);

/// Every chunk is an entity that owns its loading, so despawning it cancels whatever is left.
pub async fn stream(
    cx: Ctx<Game>,
    uploads: FrameBudget,
    generate: impl Fn(i32, &JobControl) -> Heights + Copy + Send + 'static,
) {
    let generators = JobLimit::new(JOBS_AT_ONCE);
    loop {
        let centre = cx.with(|game| game.player);
        let mut missing = Vec::from(IN_RANGE.map(|offset| centre + offset));

        for (chunk, index) in cx.with(chunks) {
            missing.retain(|&wanted| wanted != index);
            if !IN_RANGE.contains(&(index - centre)) {
                cx.with(|game| game.world.despawn(chunk).ok());
            }
        }
        for index in missing {
            let job = generators.spawn(move |job| generate(index, job));
            let chunk = cx.with(|game| game.world.spawn((Chunk(index),)));
            let uploads = uploads.clone();
            cx.start_on(chunk, async move |cx| match job.await {
                Ok(heights) => {
                    let peak = heights.0.iter().copied().fold(0.0, f32::max);
                    cx.with_budget(&uploads, |game| game.world.insert_one(chunk, heights).ok())
                        .await;
                    say(cx, format!("chunk {index} appears, {peak:.0} m high"));
                }
                Err(_) => say(cx, format!("chunk {index} cannot be generated")),
            });
        }
        cx.until(|game| game.player != centre).await;
    }
}

fn chunks(game: &mut Game) -> Vec<(Entity, i32)> {
    let chunks = game.world.query_mut::<(Entity, &Chunk)>();
    chunks.into_iter().map(|(entity, chunk)| (entity, chunk.0)).collect()
}

/// Slow on purpose. It gives up between columns once nobody wants the result.
pub fn hills(seed: u64, index: i32, job: &JobControl) -> Heights {
    let phase = (seed % 1_000) as f32;
    let height = |column: i32| {
        let x = (index * COLUMNS + column) as f32 / 1_000.0 + phase;
        (1..2_000).map(|wave| wave as f32).map(|wave| 20.0 * (x * wave).sin().abs() / wave).sum()
    };
    Heights((0..COLUMNS).take_while(|_| !job.is_cancelled()).map(height).collect())
}
