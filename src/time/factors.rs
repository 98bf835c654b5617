use smallvec::SmallVec;

/// Names one live time guard. Later guards have larger numbers.
pub(crate) type FactorId = u64;

/// The factors of the guards on one clock, in creation order so that their product is the same
/// on every run.
#[derive(Default)]
pub(crate) struct Factors(SmallVec<[(FactorId, f32); 2]>);

impl Factors {
    pub fn add(&mut self, id: FactorId, factor: f32) {
        self.0.push((id, factor));
    }

    pub fn remove(&mut self, id: FactorId) {
        if let Ok(index) = self.0.binary_search_by_key(&id, |&(id, _)| id) {
            self.0.remove(index);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn times(&self, scale: f32) -> f64 {
        // Kept finite, since infinity times a later zero would be NaN.
        let multiply = |product: f64, &(_, factor): &_| (product * f64::from(factor)).min(f64::MAX);
        self.0.iter().fold(scale.into(), multiply)
    }
}
