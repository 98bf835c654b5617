//! Despawning every entity at once, and the tick that cleans up after them.

use hecs::{Entity, World};
use hecs_wait_peers::measure::{Entrant, Plan, Subject};
use hecs_wait_peers::support::contender::Contender;
use hecs_wait_peers::support::sequences::{Owner, Sequences};
use hecs_wait_peers::support::timers::Timers;
use hecs_wait_peers::support::workload::{Pattern, with_commas};
use hecs_wait_peers::table::{Table, figure};

use super::Report;
use crate::options::Options;

const PLAN: Plan = Plan::new(7, 1);

pub fn run(options: &Options) -> Report {
    let mut table = Table::new([
        "µs to despawn all and tick",
        "Each with a sequence",
        "Each with a `Timer`",
        "hecs alone",
    ]);
    for count in [5_000, 100_000] {
        options.add_row(&mut table, format!("{} entities", with_commas(count)), || {
            let bare = options.peer(move || Bare::new(count));
            PLAN.measure([sequences(count), timers(count), bare])
                .map(|timings| figure(timings.median()))
        });
    }
    table.into()
}

fn sequences(count: usize) -> Entrant {
    MassDespawn::entrant(|| Sequences::new(Owner::Entity), |sequences| &mut sequences.world, count)
}

fn timers(count: usize) -> Entrant {
    MassDespawn::entrant(Timers::default, |timers| &mut timers.world, count)
}

struct MassDespawn<C> {
    contender: C,
    world: fn(&mut C) -> &mut World,
    count: usize,
    entities: Vec<Entity>,
}

impl<C: Contender> MassDespawn<C> {
    fn entrant(new: fn() -> C, world: fn(&mut C) -> &mut World, count: usize) -> Entrant {
        Entrant::on_own_thread(move || Self {
            contender: new(),
            world,
            count,
            entities: Vec::new(),
        })
    }
}

impl<C: Contender> Subject for MassDespawn<C> {
    fn prepare(&mut self) {
        let workload = Pattern::Long.of(self.count);
        workload.start_loops(&mut self.contender);
        self.contender.tick();
        let world = (self.world)(&mut self.contender);
        self.entities.extend(world.query_mut::<Entity>());
    }

    fn frame(&mut self) {
        despawn_all((self.world)(&mut self.contender), &mut self.entities);
        self.contender.tick();
    }
}

/// Entities with one plain component.
struct Bare {
    world: World,
    count: usize,
    entities: Vec<Entity>,
}

impl Bare {
    fn new(count: usize) -> Self {
        Self { world: World::new(), count, entities: Vec::new() }
    }
}

impl Subject for Bare {
    fn prepare(&mut self) {
        let bundles = (0..self.count).map(|index| (index,));
        self.entities.extend(self.world.spawn_batch(bundles));
    }

    fn frame(&mut self) {
        despawn_all(&mut self.world, &mut self.entities);
    }
}

fn despawn_all(world: &mut World, entities: &mut Vec<Entity>) {
    for entity in entities.drain(..) {
        world.despawn(entity).expect("nothing else despawns it");
    }
}
