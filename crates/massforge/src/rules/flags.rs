//! One bit for each thing that an entity is or has, and for each event that it listens to.

use super::definitions::TriggerEvent;

bitflags::bitflags! {
    /// What an entity is and has, so that the code for all else is skipped after one test.
    ///
    /// Those that come from instances only guard work. They may stay set after the instance has ended.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct EntityFlags: u32 {
        const EXISTS = 1;
        const DEAD = 1 << 1;
        /// A lethal attribute is at its minimum, and the death check has yet to run.
        const DOOMED = 1 << 2;
        const REGENERATES = 1 << 3;
        /// It is being spawned or restored: see `Run::form`.
        const FORMING = 1 << 4;
        /// The next death handling despawns it.
        const DISMISSED = 1 << 5;
        /// Its last change left thresholds on the wrong side, so the next tries them again.
        const UNSTABLE = 1 << 6;
        /// An instance may follow its values or its clocks, or end with it.
        const FOLLOWED = 1 << 7;
        const MODIFIERS = 1 << 8;
        const SHIELDS = 1 << 9;
        const IMMUNITY = 1 << 10;
        const SUSPENDABLE = 1 << 11;
        const LABELLED_MODIFIERS = 1 << 12;
        /// An instance has a stack limit that is a formula.
        const LIMITS = 1 << 13;
        /// One bit for each event that it has a trigger for. Custom events share one.
        const TRIGGERS = u32::MAX << 14;
        const FROM_INSTANCES = u32::MAX << 8;
    }
}

impl TriggerEvent {
    /// How many places [`place`](Self::place) has.
    pub(super) const PLACES: usize = 18;

    /// Custom events share one.
    #[inline]
    pub(super) const fn place(self) -> usize {
        match self {
            Self::Damaged => 0,
            Self::DealtDamage => 1,
            Self::Healed => 2,
            Self::GotKill => 3,
            Self::Died => 4,
            Self::UsedAbility => 5,
            Self::Interrupted => 6,
            Self::BeforeDealing => 7,
            Self::BeforeDamage => 8,
            Self::BeforeLoss => 9,
            Self::BeforeHeal => 10,
            Self::BeforeEffect => 11,
            Self::BeforeAbility => 12,
            Self::DealtHeal => 13,
            Self::GainedEffect => 14,
            Self::AppliedEffect => 15,
            Self::BeganAbility => 16,
            Self::Custom(_) => 17,
        }
    }

    #[inline]
    pub(crate) const fn flag(self) -> EntityFlags {
        const FIRST: usize = EntityFlags::TRIGGERS.bits().trailing_zeros() as usize;
        const { assert!(FIRST + Self::PLACES <= u32::BITS as usize) };
        EntityFlags::from_bits_retain(1 << (FIRST + self.place()))
    }
}
