//! The registered bodies: by type for a start, and by name and version for a load.

use std::{
    any::{TypeId, type_name},
    cell::Cell,
    rc::Rc,
};

use foldhash::HashMap;

use crate::{
    base::{
        hash::Hasher,
        site::{Caller, Label, Site},
    },
    durable::{journal::BodyId, sequence::Sequence},
    raw::Pooled,
    runtime::Core,
};

/// Makes a sequence's task from the arguments in its record, without polling it.
pub(in crate::durable) type MakeTask = dyn Fn(&Core, &Rc<Sequence>) -> Pooled;

pub(in crate::durable) struct Body {
    pub name: &'static str,
    pub version: u32,
    /// A hash of the name and version.
    pub hash: u64,
    /// Where it was registered. A loaded sequence counts as started there.
    pub site: Site,
    pub make_task: Rc<MakeTask>,
    pub has_reported_long_journal: Cell<bool>,
}

#[derive(Default)]
pub(in crate::durable) struct Bodies {
    bodies: Vec<Body>,
    /// The highest version of each function.
    by_type: HashMap<TypeId, BodyId>,
    by_name: HashMap<&'static str, Vec<BodyId>>,
}

impl Bodies {
    #[track_caller]
    pub fn register<B: 'static>(
        &mut self,
        name: &'static str,
        version: u32,
        location: Caller,
        make_task: Rc<MakeTask>,
    ) {
        let label = Label::of::<B>();
        if let Some(taken) = self.find(name, version).map(|id| self[id].site.label) {
            assert!(
                taken.id == label.id,
                "`{}` cannot be registered as {name:?} version {version}, which is `{}`: give it \
                 another name or version",
                type_name::<B>(),
                (taken.name)(),
            );
            return;
        }
        let (id, mut hasher) = (BodyId(self.bodies.len() as u32), Hasher::default());
        hasher.add_bytes(name.as_bytes());
        hasher.add(version.into());
        if self.by_type.get(&label.id).is_none_or(|&known| self[known].version <= version) {
            self.by_type.insert(label.id, id);
        }
        self.by_name.entry(name).or_default().push(id);
        self.bodies.push(Body {
            name,
            version,
            hash: hasher.finish(),
            site: Site { location, label },
            make_task,
            has_reported_long_journal: Cell::new(false),
        });
    }

    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    pub fn find(&self, name: &str, version: u32) -> Option<BodyId> {
        self.by_name.get(name)?.iter().copied().find(|&id| self[id].version == version)
    }

    #[inline]
    #[track_caller]
    pub fn id_of<B: 'static>(&self) -> BodyId {
        match self.by_type.get(&TypeId::of::<B>()) {
            Some(&id) => id,
            None => panic!(
                "`{}` is not registered, so it could not be loaded: call \
                 `scheduler.durable().register(name, version, body)` before starting it",
                type_name::<B>()
            ),
        }
    }
}

impl std::ops::Index<BodyId> for Bodies {
    type Output = Body;

    fn index(&self, id: BodyId) -> &Body {
        &self.bodies[id.0 as usize]
    }
}
