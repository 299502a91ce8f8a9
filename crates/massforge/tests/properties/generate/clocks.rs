//! Clocks, and the choice of one.

use std::collections::BTreeMap;

use super::Dice;
use super::attributes::TALENT;
use super::formulas::{Site, thousandths};
use crate::case::{Clock, Formula, Group, Name, Operator, Query, Role};

impl Dice {
    /// Near 1, and between 0 and about 5.
    fn rate(&mut self) -> Formula {
        let talent = Formula::Attribute(Role::Owner, TALENT);
        let tag = Formula::Query(Role::Owner, Query::Tag(self.pick(Site::STANDING.tags)));
        let lacks_tag = tag.then(Operator::Less, 1);
        match self.rng.u32(..5) {
            0 => thousandths(self.pick(&[333, 1001, 2000])).into(),
            1 => lacks_tag.then(Operator::Add, thousandths(self.pick(&[0, 500]))),
            _ => talent.then(Operator::Divide, self.pick(&[2, 2, 3])),
        }
    }

    pub(super) fn declare_clocks(&mut self) -> BTreeMap<Name, Clock> {
        let mut clocks = BTreeMap::new();
        if self.of(Group::Clocks, 100) {
            clocks.insert("hasted", Clock { rate: self.rate() });
            clocks.insert("turns", Clock { rate: 0.into() });
            clocks.extend(self.percent(50).then(|| ("default", Clock { rate: self.rate() })));
        }
        self.clocks = clocks.keys().copied().collect();
        clocks
    }

    pub(super) fn declared_clock(&mut self) -> Name {
        self.clocks[self.rng.usize(..self.clocks.len())]
    }

    pub(super) fn clock(&mut self) -> Option<Name> {
        self.of(Group::Clocks, 60).then(|| self.pick(&["hasted", "hasted", "turns", "world"]))
    }

    pub(super) fn effect_clock(&mut self) -> Option<Name> {
        let sources = ["source.hasted", "source.hasted", "source.turns", "source.default"];
        self.of(Group::Clocks, 25).then(|| self.pick(&sources)).or_else(|| self.clock())
    }
}
