//! A world's present rules, which its callbacks share to resolve IDs by.

use std::sync::{Arc, PoisonError, RwLock};

use massforge::Rules;

#[derive(Clone)]
pub(crate) struct SharedRules(Arc<RwLock<Rules>>);

impl SharedRules {
    pub(crate) fn new(rules: &Rules) -> Self {
        Self(Arc::new(RwLock::new(rules.clone())))
    }

    pub(crate) fn get(&self) -> Rules {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn set(&self, rules: &Rules) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).clone_from(rules);
    }
}
