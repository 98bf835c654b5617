//! T1 and E1: entities, with their scales.

use std::mem;

use hecs::Entity;

use super::{
    state::State,
    time::{Dial, ONE, is_valid, rate},
    waits::Until,
};
use crate::program::{Edit, TimerKind};

impl State {
    pub fn edit(&mut self, entity: Entity, edit: Edit) {
        match edit {
            Edit::Respawn => {
                let mut living = self.world.iter().map(|it| it.entity());
                let replaced = living.find(|living| living.id() == entity.id());
                self.drop_components(replaced.as_slice());
                self.world.spawn_at(entity, (None::<f32>,));
            }
            _ if !self.world.contains(entity) => {}
            Edit::Despawn => {
                self.drop_components(&[entity]);
                self.world.despawn(entity).unwrap();
            }
            Edit::SetScale(scale) => self.world.insert_one(entity, scale).unwrap(),
            Edit::SetTimer { kind, span, repeats } => self.set_timer(entity, kind, span, repeats),
            Edit::Timer(kind, op) => {
                self.timer(entity, kind).into_iter().for_each(|it| self.control_timer(it, op));
            }
            Edit::DropTimer(kind) => self.drop_timer(entity, kind),
        }
    }

    /// Ends the entities of one archetype.
    pub fn drop_components(&mut self, entities: &[Entity]) {
        for &entity in entities {
            let mut kinds = TimerKind::ALL;
            kinds.sort_by_key(|&kind| self.timer(entity, kind).map(|it| self.waits[it].creation));
            kinds.into_iter().for_each(|kind| self.drop_timer(entity, kind));
        }
        for &entity in entities {
            if self.known.contains(&entity) {
                self.end_owner(entity);
            }
        }
    }

    fn end_owner(&mut self, entity: Entity) {
        self.known.retain(|&known| known != entity);
        self.past_owners.retain(|&owner| owner != entity);
        self.owned_by(entity).into_iter().for_each(|sequence| self.orphan(sequence));
        self.announce(Until::Despawn(entity), Ok(()));
        self.void_guards(entity);
        self.return_to_game_time(entity);
        for wait in self.waits.iter_mut().filter(|wait| wait.entity == Some(entity)) {
            wait.entity = None;
        }
    }

    pub fn get_to_know(&mut self, entity: Entity) {
        if !self.known.contains(&entity) {
            self.known.push(entity);
        }
    }

    pub fn guards_on(&self, entity: Option<Entity>) -> impl Iterator<Item = f32> {
        self.guards.iter().flatten().filter(move |guard| guard.0 == entity).map(|guard| guard.1)
    }

    fn void_guards(&mut self, entity: Entity) {
        for guard in &mut self.guards {
            guard.take_if(|guard| guard.0 == Some(entity));
        }
    }

    pub fn read_all_scales(&mut self) {
        let guarded: Vec<_> = self.guards.iter().flatten().filter_map(|guard| guard.0).collect();
        for entity in guarded {
            if self.world.contains(entity) {
                self.get_to_know(entity);
            } else {
                self.void_guards(entity);
            }
        }
        let scaled = self.time.own_clocks.iter().map(|clock| clock.entity);
        let all: Vec<_> = scaled.chain(self.world.iter().map(|it| it.entity())).collect();
        all.into_iter().for_each(|entity| self.read_scale(entity));
    }

    pub fn read_scale(&mut self, entity: Entity) {
        let scale = self.world.get::<&Option<f32>>(entity).ok().and_then(|scale| *scale);
        let scale = scale.filter(|&scale| is_valid(scale)).unwrap_or(1.0);
        if scale == 1.0 && !self.known.contains(&entity) {
            self.return_to_game_time(entity);
        } else {
            self.set_scale(entity, scale);
        }
    }

    fn set_scale(&mut self, entity: Entity, scale: f32) {
        let wanted = rate(scale, self.guards_on(Some(entity)));
        if (scale, wanted) == (1.0, ONE) && self.time.own_clock(entity).is_none() {
            return;
        }
        if let Some(earlier) = self.other_clock_with_id(entity) {
            self.return_to_game_time(earlier);
        }
        if self.time.set_rate(entity, scale, wanted) {
            self.forget_depths();
        }
    }

    fn other_clock_with_id(&self, entity: Entity) -> Option<Entity> {
        let mut scaled = self.time.own_clocks.iter().map(|clock| clock.entity);
        scaled.find(|&it| it.id() == entity.id() && it != entity)
    }

    /// T1: a guard has been made or dropped.
    pub fn apply_guards(&mut self, entity: Option<Entity>) {
        let Some(entity) = entity else { return self.apply_shared_rates() };
        // A guard cannot look at the world, so it waits for the next tick if its handle may be stale (E1).
        let may_be_alive = |other: Entity| {
            other.to_bits() > entity.to_bits()
                || TimerKind::ALL.iter().any(|&it| self.timer(other, it).is_some())
        };
        let may_be_stale = self.known.iter().any(|it| it.id() == entity.id())
            || self.other_clock_with_id(entity).is_some_and(may_be_alive);
        let is_known = self.known.contains(&entity);
        if self.is_in_tick && (is_known || !may_be_stale) {
            self.guarded.extend((!is_known).then_some(entity));
            self.set_scale(entity, self.time.own_clock(entity).map_or(1.0, |clock| clock.scale));
        }
    }

    pub fn get_to_know_guarded(&mut self) {
        for entity in mem::take(&mut self.guarded) {
            if self.world.contains(entity) {
                self.get_to_know(entity);
            } else {
                self.void_guards(entity);
                self.return_to_game_time(entity);
            }
        }
    }

    fn deadlines_on(&self, entity: Entity) -> Vec<usize> {
        let has_deadline = |&wait: &usize| matches!(self.waits[wait].until, Until::Deadline(_));
        let all = (0..self.waits.len()).filter(has_deadline);
        all.filter(|&wait| self.dial_of(wait) == Dial::Own(entity)).collect()
    }

    /// The waits on the entity's clock spend what they have left on game time.
    fn return_to_game_time(&mut self, entity: Entity) {
        let waits = self.deadlines_on(entity);
        let left: Vec<_> = waits.iter().map(|&wait| self.time_left(wait)).collect();
        self.time.remove_clock(entity);
        for (wait, left) in waits.into_iter().zip(left) {
            self.waits[wait].until =
                Until::Deadline(self.time.now(Dial::Game).saturating_add(left));
            self.deepen(wait);
        }
    }
}
