//! The tweens that are between their first write and their last: whose each is, and where its row
//! is. The rows themselves have the game's types, so the batches in `tools` keep them.

use slab::Slab;

use super::{Key, SequenceIndex, WaitId};
use crate::{
    base::{
        by_id::ById,
        entity::EntityId,
        id::Id,
        ring::{Neighbours, Node, Ring},
    },
    time::{Moment, Nanos},
};

pub(crate) type TweenId = Id<Tween>;

/// The sequence that awaits a tween, and the waits that the tween's future holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Awaiter {
    pub sequence: Key,
    pub end: WaitId,
    /// The wait for its target's despawn, or `NONE`.
    pub despawn: WaitId,
}

/// Where a tween's row is.
#[derive(Clone, Copy)]
pub(crate) struct RowPlace {
    pub batch: u16,
    pub index: u32,
}

/// A playing tween. Its `Awaiter` and `RowPlace` are flattened, which saves 16 bytes of padding.
pub(crate) struct Tween {
    /// Its place among all tweens. A batch's rows and an entity's ring are both in this order.
    place: u64,
    serial: u64,
    sequence: SequenceIndex,
    end: WaitId,
    despawn: WaitId,
    batch: u16,
    index: u32,
    /// Whether it writes a field, and so is in the ring of `entity`.
    has_entity: bool,
    entity: EntityId,
    neighbours: Neighbours,
}

impl Tween {
    pub fn awaiter(&self) -> Awaiter {
        let sequence = Key { serial: self.serial, index: self.sequence };
        Awaiter { sequence, end: self.end, despawn: self.despawn }
    }

    pub fn place(&self) -> u64 {
        self.place
    }

    pub fn row(&self) -> RowPlace {
        RowPlace { batch: self.batch, index: self.index }
    }
}

impl Node for Tween {
    fn neighbours(&self) -> Neighbours {
        self.neighbours
    }

    fn neighbours_mut(&mut self) -> &mut Neighbours {
        &mut self.neighbours
    }
}

/// What is kept for each entity id.
#[derive(Clone, Copy, Default, PartialEq)]
struct Fields {
    /// The tweens of its fields, oldest first.
    tweens: Ring,
    /// The `moment_number` that its tweens were last brought to, with the bit [`CHANGED`].
    marks: u32,
}

/// The entity is listed in `changed`.
const CHANGED: u32 = 1 << 31;

/// The place and the row of the tween that was removed last, for `add` to reuse.
struct Vacancy {
    /// The count of polls at that time.
    poll: u64,
    place: u64,
    row: RowPlace,
}

#[derive(Default)]
pub(crate) struct Tweens {
    last_place: u64,
    vacancy: Option<Vacancy>,
    tweens: Slab<Tween>,
    entities: ById<Fields>,
    /// How many of the tweens write fields.
    of_fields: usize,
    /// The entities whose tweens' rows may hold deadlines that are no longer good.
    changed: Vec<EntityId>,
    /// Whether time has moved since all tweens were last written.
    has_time_moved: bool,
    /// `has_time_moved && of_fields > 0`, which every resume tests.
    are_fields_behind: bool,
    /// The offset and the reading of the moment that has `moment_number`.
    moment: Option<[Nanos; 2]>,
    moment_number: u32,
}

impl Tweens {
    /// Adds a tween of a field of `entity`, or else of a closure. `row` is at the end of its batch.
    ///
    /// An entity's only tween takes the row and the place of one that ended in the same `poll`, so
    /// that a chain of tweens leaves no gaps. Returns the index of the row that it is to have.
    #[inline]
    pub fn add(
        &mut self,
        awaiter: Awaiter,
        entity: Option<EntityId>,
        row: RowPlace,
        poll: Option<u64>,
    ) -> (TweenId, u32) {
        let ring = entity.map(|entity| &mut self.entities.get_mut(entity).tweens);
        let is_alone = ring.as_ref().is_some_and(|ring| ring.first().is_none());
        self.last_place += 1;
        let (place, index) = match self.vacancy.take() {
            Some(it) if is_alone && Some(it.poll) == poll && it.row.batch == row.batch => {
                (it.place, it.row.index)
            }
            _ => (self.last_place, row.index),
        };
        let number = self.tweens.insert(Tween {
            place,
            serial: awaiter.sequence.serial,
            sequence: awaiter.sequence.index,
            end: awaiter.end,
            despawn: awaiter.despawn,
            batch: row.batch,
            index,
            has_entity: entity.is_some(),
            entity: entity.unwrap_or_default(),
            neighbours: Neighbours::UNLINKED,
        }) as u32;
        if let Some(ring) = ring {
            ring.push(&mut self.tweens, number);
            self.of_fields += 1;
            self.are_fields_behind = self.has_time_moved;
        }
        (Id::new(number), index)
    }

    /// Returns the index of its row.
    #[inline]
    pub fn remove(&mut self, id: TweenId, poll: u64) -> u32 {
        let tween @ &Tween { has_entity, entity, place, index, .. } = &self.tweens[id.index()];
        self.vacancy = Some(Vacancy { poll, place, row: tween.row() });
        if has_entity {
            self.entities.get_mut(entity).tweens.remove(&mut self.tweens, id.number());
            self.of_fields -= 1;
            self.are_fields_behind &= self.of_fields > 0;
        }
        self.tweens.remove(id.index());
        index
    }

    #[inline]
    pub fn get(&self, id: TweenId) -> Option<&Tween> {
        self.tweens.get(id.index())
    }

    pub fn is_empty(&self) -> bool {
        self.tweens.is_empty()
    }

    pub fn set_sequence(&mut self, id: TweenId, sequence: Key) {
        let tween = &mut self.tweens[id.index()];
        (tween.serial, tween.sequence) = (sequence.serial, sequence.index);
    }

    /// Notes the new index of each of a batch's rows, which has closed its gaps.
    pub fn move_rows(&mut self, moved: impl Iterator<Item = (u32, TweenId)>) {
        self.vacancy = None;
        moved.for_each(|(index, id)| self.tweens[id.index()].index = index);
    }

    /// The tweens of an entity's fields, oldest first.
    pub fn of_entity(&self, entity: EntityId) -> impl Iterator<Item = TweenId> {
        let mut walk = self.entities.get(entity).tweens.walk(&self.tweens);
        std::iter::from_fn(move || walk.next(&self.tweens).map(Id::new))
    }

    /// An entity's tween, if it has exactly one.
    #[inline]
    pub fn only_one_of(&self, entity: EntityId) -> Option<&Tween> {
        let first = self.entities.get(entity).tweens.first()?;
        self.get(Id::new(first)).filter(|tween| tween.neighbours.next() == first)
    }

    /// The entity's clock has changed, or one of its sequences may no longer run.
    #[inline]
    pub fn mark_changed(&mut self, entity: EntityId) {
        if self.of_fields > 0 {
            self.list_as_changed(entity);
        }
    }

    fn list_as_changed(&mut self, entity: EntityId) {
        let Fields { tweens, marks } = self.entities.get(entity);
        if tweens.first().is_some() && marks & CHANGED == 0 {
            self.entities.get_mut(entity).marks |= CHANGED;
            self.changed.push(entity);
        }
    }

    pub fn has_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    pub fn next_changed(&mut self) -> Option<EntityId> {
        self.changed.pop().inspect(|&entity| self.entities.get_mut(entity).marks &= !CHANGED)
    }

    pub fn set_time_moved(&mut self, has_moved: bool) {
        self.has_time_moved = has_moved;
        self.are_fields_behind = has_moved && self.of_fields > 0;
        self.forget_catch_ups();
    }

    /// Has every entity count as behind again, even at the moment that it was last brought to.
    pub fn forget_catch_ups(&mut self) {
        self.moment = None;
    }

    #[inline]
    pub fn are_fields_behind(&self) -> bool {
        self.are_fields_behind
    }

    /// Whether the entity has tweens that have yet to be brought to `moment`. Many starts or resumes
    /// at one moment thus visit its tweens only once.
    pub fn is_behind(&self, entity: EntityId, moment: Moment) -> bool {
        self.are_fields_behind && {
            let Fields { tweens, marks } = self.entities.get(entity);
            let is_caught_up = || {
                self.moment == Some([moment.offset, moment.reading])
                    && marks & !CHANGED == self.moment_number
            };
            tweens.first().is_some() && !is_caught_up()
        }
    }

    pub fn mark_caught_up(&mut self, entity: EntityId, moment: Moment) {
        let moment = Some([moment.offset, moment.reading]);
        if self.moment != moment {
            (self.moment, self.moment_number) = (moment, (self.moment_number + 1) & !CHANGED);
        }
        let marks = &mut self.entities.get_mut(entity).marks;
        *marks = *marks & CHANGED | self.moment_number;
    }

    pub fn shrink_to_fit(&mut self) {
        if self.of_fields == 0 {
            (self.entities, self.changed) = Default::default();
        }
        self.tweens.shrink_to_fit();
        self.changed.shrink_to_fit();
    }
}
