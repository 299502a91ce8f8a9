//! The fixed choices that rules make by keyword.

use serde::{Deserialize, Serialize};

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $variant:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$meta])* $variant,)*
        }
    )*};
}

choices! {
    /// How snapshots and inspection arrange an attribute.
    AttributeGroup {
        /// Pools such as health and mana.
        Vital,
        /// Values that fights read, such as power and armour.
        Combat,
        /// Everything else.
        #[default]
        Support,
    }

    /// Who is sent something of an entity. Each circle lies within those before it.
    Visibility {
        /// Every client that sees the entity.
        #[default]
        Everyone,
        /// Its owner, and the clients in its team.
        Team,
        /// The client that owns it.
        Owner,
        /// No client.
        Server,
    }

    /// What a base value does when its maximum changes.
    OnMaxChange {
        /// It stays, unless it is now too high.
        #[default]
        Clamp,
        /// It keeps its share of the maximum.
        KeepRatio,
        /// It moves by as much as the maximum did, but a fall never kills.
        KeepMissing,
    }

    /// How a modifier shapes the current value.
    Operation {
        /// Added to the base.
        #[default]
        Add,
        /// Summed with the other percentages, then applied.
        Percent,
        /// Multiplied in, oldest first.
        Multiply,
        /// Added last.
        AddFinal,
        /// Replaces the value. The newest instance wins.
        Override,
    }

    /// Which applications of an effect share an instance.
    StackBy {
        /// All those on one target.
        #[default]
        Target,
        /// Those from one source.
        Source,
        /// None: each makes a new instance.
        None,
    }

    /// What an application does at the stack limit.
    AtLimit {
        /// It adds no stack, but the other policies run.
        #[default]
        Refresh,
        /// It is refused.
        Deny,
    }

    /// What a reapplication does to the time left.
    DurationPolicy {
        /// The full duration starts again.
        #[default]
        Refresh,
        /// The full duration is added.
        Extend,
        /// The full duration starts again, plus what was left, up to 30% of it.
        Pandemic,
        /// Nothing.
        Keep,
        /// A new instance takes the old one's place.
        Replace,
        /// It is the longer of itself and the full duration.
        Longest,
    }

    /// What a reapplication does to the next pulse.
    PeriodPolicy {
        /// It stays where it is.
        #[default]
        Keep,
        /// It moves to a full period from now.
        Reset,
    }

    /// What goes when the duration runs out.
    ExpiryPolicy {
        /// The whole instance.
        #[default]
        All,
        /// One stack, and the duration starts again.
        One,
        /// The stack whose own timer it was.
        Each,
    }

    /// Whom an ability can be used on.
    Targeting {
        /// Nobody.
        #[default]
        None,
        /// The caster.
        #[serde(rename = "self")]
        Caster,
        /// A living entity other than the caster.
        Other,
        /// Any living entity, and the caster if none is given.
        Any,
        /// A corpse.
        Dead,
    }

    /// When a cast takes its cost, cooldown and charge.
    Commit {
        /// When it ends.
        #[default]
        Finish,
        /// When it starts.
        Start,
    }

    /// Which instances a dispel or a transfer takes first.
    Choose {
        /// The oldest.
        #[default]
        Oldest,
        /// The newest.
        Newest,
        /// Any, each as likely as the next.
        Random,
    }

    /// The order in which an action takes the members of an area or of `summons`.
    Order {
        /// The host's order for an area, and oldest first for summons.
        #[default]
        Given,
        /// Shuffled.
        Random,
    }

    /// What death handling does with a corpse.
    OnDeath {
        /// It stays.
        #[default]
        Keep,
        /// It is despawned.
        Despawn,
    }
}

impl Operation {
    /// The key of a modifier that has it.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Percent => "percent",
            Self::Multiply => "multiply",
            Self::AddFinal => "add_final",
            Self::Override => "override",
        }
    }
}
