use smallvec::SmallVec;

use crate::base::hash::Hasher;

/// Up to this many factors are multiplied one by one.
const FEW: usize = 16;

/// A logarithm is summed in units of 2⁻⁶⁴.
const LOG_UNIT: f64 = (1_u128 << 64) as f64;

/// Names one time guard. Later guards have larger numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FactorId(pub u64);

/// The factors of the guards on one clock. Their product depends only on the live factors and their
/// order, so it is the same after a load.
#[derive(Clone, Default)]
pub(crate) struct Factors {
    /// In creation order. A removed factor leaves a gap, until half are gaps.
    factors: SmallVec<[(FactorId, Option<f32>); 2]>,
    gaps: usize,
    zeros: usize,
    /// The sum of the logarithms of the factors that are not zero. A factor can be taken out of it
    /// exactly, unlike a product of floats, so many guards need not be multiplied again after each
    /// change.
    log_sum: i128,
}

fn log(factor: f32) -> i128 {
    if factor == 0.0 { 0 } else { (libm::log2(factor.into()) * LOG_UNIT) as i128 }
}

impl Factors {
    pub fn add(&mut self, id: FactorId, factor: f32) {
        debug_assert!(self.factors.last().is_none_or(|last| last.0 < id));
        self.factors.push((id, Some(factor)));
        self.zeros += usize::from(factor == 0.0);
        self.log_sum += log(factor);
    }

    pub fn remove(&mut self, id: FactorId) {
        let index = self.factors.binary_search_by_key(&id, |&(id, _)| id);
        let Some(factor) = index.ok().and_then(|index| self.factors[index].1.take()) else {
            return;
        };
        self.zeros -= usize::from(factor == 0.0);
        self.log_sum -= log(factor);
        self.gaps += 1;
        if 2 * self.gaps >= self.factors.len() {
            self.factors.retain(|(_, factor)| factor.is_some());
            self.gaps = 0;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.factors.is_empty()
    }

    /// The product of `scale` and the factors. It is zero only if one of those is.
    pub fn times(&self, scale: f32) -> f64 {
        if self.zeros > 0 || scale == 0.0 {
            return 0.0;
        }
        let product = if self.factors.len() - self.gaps <= FEW {
            self.factors
                .iter()
                .filter_map(|it| it.1)
                .fold(f64::from(scale), |product, it| product * f64::from(it))
        } else {
            f64::from(scale) * libm::exp2(self.log_sum as f64 / LOG_UNIT)
        };
        product.max(f64::MIN_POSITIVE)
    }

    pub fn get(&self, id: FactorId) -> Option<f32> {
        self.factors[self.factors.binary_search_by_key(&id, |&(id, _)| id).ok()?].1
    }

    pub fn hash(&self, hasher: &mut Hasher) {
        self.factors.iter().filter_map(|it| it.1).for_each(|it| hasher.add(it.to_bits().into()));
    }
}
