//! Game state that is outside the world.

use std::{
    any::{Any, type_name},
    sync::Arc,
};

use super::values::{clone_unshared, encode};
use crate::durable::{
    data::{self, Bytes, Data},
    error::{Error, ErrorKind},
};

/// A resource's value, whatever its type.
pub(in crate::rollback) trait Value: Any + Send + Sync {
    fn copy(&self) -> Result<Box<dyn Value>, Error>;

    /// `other` must be of the same type.
    fn assign(&mut self, other: &dyn Value);

    /// For the checksum and the dump.
    fn encode(&self, bytes: &mut Bytes) -> Result<(), data::Error>;

    /// For a save.
    fn write(&self, bytes: &mut Bytes) -> Result<(), Error>;
}

impl<R: Clone + Data + Send + Sync> Value for R {
    fn copy(&self) -> Result<Box<dyn Value>, Error> {
        clone_unshared::<R, _>(|| Box::new(self.clone()) as _)
    }

    fn assign(&mut self, other: &dyn Value) {
        self.clone_from((other as &dyn Any).downcast_ref().expect("it is of the same resource"));
    }

    fn encode(&self, bytes: &mut Bytes) -> Result<(), data::Error> {
        data::try_encode(self, bytes)
    }

    fn write(&self, bytes: &mut Bytes) -> Result<(), Error> {
        encode(self, bytes)
    }
}

type Decode = fn(&[u8]) -> Result<Box<dyn Value>, data::Error>;
type Find = dyn Fn(&mut dyn Any) -> Option<&mut dyn Value> + Send + Sync;

#[derive(Clone)]
pub(in crate::rollback) struct Resource {
    pub name: &'static str,
    type_name: &'static str,
    state_name: &'static str,
    find: Arc<Find>,
    decode: Decode,
}

impl Resource {
    pub(super) fn new<S: 'static, R: Clone + Data + Send + Sync>(
        name: &'static str,
        field: impl Fn(&mut S) -> &mut R + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            type_name: type_name::<R>(),
            state_name: type_name::<S>(),
            find: Arc::new(move |state| Some(field(state.downcast_mut()?))),
            decode: |bytes| Ok(Box::new(data::decode::<R>(bytes)?)),
        }
    }

    pub fn find<'a, S: 'static>(&self, state: &'a mut S) -> Result<&'a mut dyn Value, Error> {
        (self.find)(state).ok_or_else(|| {
            let text = format!(
                "the resource {:?} is listed as part of a `{}`, but this scheduler's state is a `{}`",
                self.name,
                self.state_name,
                type_name::<S>()
            );
            Error::new(ErrorKind::OtherState, text)
        })
    }

    pub fn read(&self, bytes: &[u8]) -> Result<Box<dyn Value>, Error> {
        (self.decode)(bytes).map_err(|cause| {
            let Self { name, type_name, .. } = self;
            let text = format!("the saved resource {name:?} is not a `{type_name}`: {cause}");
            Error::new(ErrorKind::InvalidValue, text)
        })
    }
}
