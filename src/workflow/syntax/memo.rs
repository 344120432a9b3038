//! A cache for one value, which a later stage fills.

use std::any::Any;
use std::sync::{Arc, OnceLock};

/// The value's type is hidden, so that the stage that holds the cache does not have to import the
/// stage that fills it.
#[derive(Debug, Clone, Default)]
pub struct Memo(OnceLock<Arc<dyn Any + Send + Sync>>);

impl Memo {
    /// Calls `compute` only the first time. Use each `Memo` for one value only.
    pub fn get<T: Any + Copy + Send + Sync>(&self, compute: impl Fn() -> T) -> T {
        let kept = self.0.get_or_init(|| Arc::new(compute()));
        kept.downcast_ref().copied().unwrap_or_else(compute)
    }
}
