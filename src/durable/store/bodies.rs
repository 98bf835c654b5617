//! The registered bodies: by type for a start, and by name and version for a load.

use std::{
    any::{TypeId, type_name},
    cell::RefCell,
    rc::Rc,
    sync::Arc,
};

use foldhash::HashMap;

use crate::{
    Problem, ProblemKind,
    base::site::{Caller, Label, Site},
    durable::{data::Bytes, journal::BodyId, sequence::Sequence},
    raw::Pooled,
    runtime::Core,
};

/// Makes a sequence's task from the arguments in its record, without polling it.
pub(in crate::durable) type MakeTask = dyn Fn(&Core, &Rc<Sequence>) -> Pooled;

pub(in crate::durable) struct Body {
    pub name: &'static str,
    pub version: u32,
    /// Where it was registered. A loaded sequence counts as started there.
    pub site: Site,
    pub make_task: Rc<MakeTask>,
    reported: RefCell<Vec<ProblemKind>>,
}

impl Body {
    /// Reports a problem with this body's name, unless one of that kind has been reported before.
    #[cold]
    pub fn report_once(&self, core: &Core, kind: ProblemKind) {
        if !self.reported.borrow().contains(&kind) {
            self.reported.borrow_mut().push(kind);
            let problem =
                Problem { name: Some(self.name.into()), ..Problem::at(kind, self.site.location) };
            core.runtime().problems.report(problem);
        }
    }
}

/// What takes the place of a saved sequence whose code is gone.
#[derive(Clone)]
pub(in crate::durable) struct Upgrade {
    /// The type of a registered body.
    pub new_body: TypeId,
    /// Appends the new argument, given the old one, or says why that is not what it expects.
    pub convert: Rc<Convert>,
}

type Convert = dyn Fn(&[u8], &mut Bytes) -> Result<(), String>;

/// Each body's name and version, by its id.
pub(in crate::durable) type Names = Arc<Vec<(&'static str, u32)>>;

#[derive(Default)]
pub(in crate::durable) struct Bodies {
    bodies: Vec<Body>,
    /// The highest version of each function.
    by_type: HashMap<TypeId, BodyId>,
    by_name: HashMap<&'static str, Vec<BodyId>>,
    /// By name, and then by version.
    upgrades: HashMap<&'static str, HashMap<u32, Upgrade>>,
    names: Names,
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
        assert!(
            self.upgrade(name, version).is_none(),
            "{name:?} version {version} has an upgrade, so it cannot have a body too"
        );
        let id = BodyId(self.bodies.len() as u32);
        Arc::make_mut(&mut self.names).push((name, version));
        if self.by_type.get(&label.id).is_none_or(|&known| self[known].version <= version) {
            self.by_type.insert(label.id, id);
        }
        self.by_name.entry(name).or_default().push(id);
        self.bodies.push(Body {
            name,
            version,
            site: Site { location, label },
            make_task,
            reported: RefCell::default(),
        });
    }

    #[track_caller]
    pub fn register_upgrade(&mut self, name: &'static str, version: u32, upgrade: Upgrade) {
        assert!(
            self.find(name, version).is_none(),
            "{name:?} version {version} has a body, so it cannot have an upgrade too"
        );
        self.upgrades.entry(name).or_default().insert(version, upgrade);
    }

    pub fn upgrade(&self, name: &str, version: u32) -> Option<Upgrade> {
        self.upgrades.get(name)?.get(&version).cloned()
    }

    /// The highest version of a registered body.
    pub fn newest(&self, body: TypeId) -> BodyId {
        self.by_type[&body]
    }

    pub fn names(&self) -> Names {
        Arc::clone(&self.names)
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
                 `scheduler.durable().register(name, version, body)` first",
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
