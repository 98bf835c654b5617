use std::marker::PhantomData;

/// A value that [`tween_to`](crate::Ctx::tween_to) can move.
///
/// It is implemented for `f32` and `f64`, and for whatever converts to and from an array of them:
/// arrays, tuples, and the vectors and colours of any version of glam, macroquad or mint. Each part
/// moves in a straight line, on its own.
///
/// That is wrong for a rotation, even if its type is accepted, as mint's quaternion is: it would
/// shrink on the way, turn unevenly and perhaps take the long way round. Give a rotation's blend to
/// [`tween_with`](crate::Ctx::tween_with) instead. That needs no trait, so it is also the way to
/// tween any other type from another crate, or to blend an array-like type differently.
///
/// `Parts` only tells the built-in implementations apart. Leave it out when you implement `Lerp`
/// for a type of your own:
///
/// ```
/// #[derive(Clone)]
/// struct Facing(glam::Quat);
///
/// impl hecs_wait::Lerp for Facing {
///     fn between(start: &Self, end: &Self, progress: f32) -> Self {
///         Self(start.0.slerp(end.0, progress))
///     }
/// }
/// ```
pub trait Lerp<Parts = ()>: Clone + 'static {
    /// The value at `progress` of the way. Some curves take that below 0 or above 1.
    fn between(start: &Self, end: &Self, progress: f32) -> Self;

    /// Whether two values differ. `None` for a type of the game's own, which need not be
    /// `PartialEq`.
    #[doc(hidden)]
    fn are_unequal(_: &Self, _: &Self) -> Option<bool> {
        None
    }
}

macro_rules! lerp_for {
    ($($float:ty),+) => {$(
        impl Lerp for $float {
            #[inline]
            fn between(start: &Self, end: &Self, progress: f32) -> Self {
                start + (end - start) * Self::from(progress)
            }

            fn are_unequal(a: &Self, b: &Self) -> Option<bool> {
                Some(a != b)
            }
        }

        impl<T, const N: usize> Lerp<[$float; N]> for T
        where
            T: From<[$float; N]> + Into<[$float; N]> + Clone + 'static,
        {
            #[inline]
            fn between(start: &Self, end: &Self, progress: f32) -> Self {
                let (mut parts, end): ([$float; N], [$float; N]) = (start.clone().into(), end.clone().into());
                for (part, end) in parts.iter_mut().zip(&end) {
                    *part = <$float as Lerp>::between(part, end, progress);
                }
                parts.into()
            }

            fn are_unequal(a: &Self, b: &Self) -> Option<bool> {
                let [a, b]: [[$float; N]; 2] = [a.clone().into(), b.clone().into()];
                Some(a != b)
            }
        }
    )+};
}

lerp_for!(f32, f64);

/// How a field's tween finds the values between its ends.
pub(crate) trait Blend<V> {
    fn between(&self, start: &V, end: &V, progress: f32) -> V;

    /// `None` if the values cannot be compared.
    fn are_unequal(_: &V, _: &V) -> Option<bool> {
        None
    }
}

pub(crate) struct ByLerp<Parts>(pub PhantomData<fn(Parts)>);

impl<V: Lerp<Parts>, Parts> Blend<V> for ByLerp<Parts> {
    #[inline]
    fn between(&self, start: &V, end: &V, progress: f32) -> V {
        V::between(start, end, progress)
    }

    fn are_unequal(a: &V, b: &V) -> Option<bool> {
        V::are_unequal(a, b)
    }
}

pub(crate) struct ByFunction<F>(pub F);

impl<V: Clone, F: Fn(V, V, f32) -> V> Blend<V> for ByFunction<F> {
    #[inline]
    fn between(&self, start: &V, end: &V, progress: f32) -> V {
        self.0(start.clone(), end.clone(), progress)
    }
}
