use std::cell::Cell;

use crate::base::hash::Hasher;
use smallvec::SmallVec;

/// Names one time guard. Later guards have larger numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FactorId(pub u64);

/// The factors of the guards on one clock, in creation order so that their product is the same
/// on every run.
#[derive(Clone, Default)]
pub(crate) struct Factors {
    /// A removed factor leaves a gap, until half are gaps.
    factors: SmallVec<[(FactorId, Option<f32>); 2]>,
    gaps: usize,
    /// The last scale that was multiplied by them, and the result.
    product: Cell<Option<(f32, f64)>>,
}

/// Kept finite, since infinity times a later zero would be NaN.
fn multiply(product: f64, factor: f32) -> f64 {
    (product * f64::from(factor)).min(f64::MAX)
}

impl Factors {
    pub fn add(&mut self, id: FactorId, factor: f32) {
        debug_assert!(self.factors.last().is_none_or(|last| last.0 < id));
        self.factors.push((id, Some(factor)));
        if let Some((_, product)) = self.product.get_mut() {
            *product = multiply(*product, factor);
        }
    }

    pub fn remove(&mut self, id: FactorId) {
        let Ok(index) = self.factors.binary_search_by_key(&id, |&(id, _)| id) else { return };
        self.gaps += usize::from(self.factors[index].1.take().is_some());
        self.product.set(None);
        if 2 * self.gaps >= self.factors.len() {
            self.factors.retain(|(_, factor)| factor.is_some());
            self.gaps = 0;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.factors.is_empty()
    }

    pub fn times(&self, scale: f32) -> f64 {
        let known = self.product.get().filter(|known| known.0 == scale).map(|known| known.1);
        known.unwrap_or_else(|| {
            let product = self.factors.iter().filter_map(|it| it.1).fold(scale.into(), multiply);
            self.product.set(Some((scale, product)));
            product
        })
    }

    pub fn get(&self, id: FactorId) -> Option<f32> {
        self.factors[self.factors.binary_search_by_key(&id, |&(id, _)| id).ok()?].1
    }

    pub fn hash(&self, hasher: &mut Hasher) {
        self.factors.iter().filter_map(|it| it.1).for_each(|it| hasher.add(it.to_bits().into()));
    }
}
