//! Rules as plain data, before their names and formulas are checked.
//!
//! These types mirror the rules file key for key. Build them in code, or read them with any serde
//! format, then compile them with [`Rules::from_spec`](crate::Rules::from_spec). Every field has a
//! method of the same name that sets it.
//!
//! ```
//! use massforge::Rules;
//! use massforge::spec::{ActionSpec, AttributeSpec, EffectSpec, RulesSpec};
//!
//! let poison = EffectSpec::new()
//!     .duration("12s")
//!     .period("3s")
//!     .on_pulse([ActionSpec::new().damage("10 * stacks")]);
//! let spec = RulesSpec::new()
//!     .attributes([("health", AttributeSpec::new().default_value(100).lethal(true))])
//!     .effects([("poison", poison)]);
//! assert!(Rules::from_spec(&spec)?.effect("poison").is_ok());
//! # Ok::<(), massforge::RulesError>(())
//! ```

#[macro_use]
mod table;

mod ability;
mod action;
mod attribute;
pub(crate) mod choices;
mod effect;
mod meta;
mod root;
mod value;

pub use ability::{AbilitySpec, CooldownGroupSpec};
pub use action::{ActionSpec, ChoiceSpec, HitPartSpec};
pub use attribute::{AttributeSpec, RegenSpec, TemplateSpec, ThresholdSpec};
pub use effect::{AuraSpec, EffectSpec, ModifierSpec, ShieldSpec, StackingSpec, TriggerSpec};
pub use meta::Meta;
pub use root::{ClockSpec, DamageSpec, HealSpec, HostSpec, LimitsSpec, RulesSpec, TagSpec};
pub use value::Value;

pub use self::choices::{
    AtLimit, Choose, Commit, DurationPolicy, ExpiryPolicy, OnDeath, OnMaxChange, Order,
    PeriodPolicy, StackBy,
};

/// Values by name, in the order they were written.
pub type Map<T> = indexmap::IndexMap<String, T>;
