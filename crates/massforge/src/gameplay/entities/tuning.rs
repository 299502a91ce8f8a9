//! Bringing changed defaults and templates to the entities that exist.
//!
//! It is a three-way merge. What the old rules gave an entity at its spawn is the base, and the new rules
//! win wherever play has left that alone.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::formula::{Expr, ValueSlot, Variable};
use crate::gameplay::effects::admission::Manner;
use crate::gameplay::execution::frame::Attribution;
use crate::gameplay::execution::run::Run;
use crate::handles::{Row, Who};
use crate::ids::{AbilityId, AttributeId, DefinitionId, EffectId, Tag, TemplateId};
use crate::number::Number;
use crate::rules::{Catalog, Definitions, EntityFlags, TemplateDef};
use crate::state::{Aspects, InstanceSlot};
use crate::view::View;

/// What other rules would change in a world. All its IDs are theirs.
#[derive(Default)]
pub(crate) struct Tuning {
    /// The bases that entities start afresh from, which bounds have yet to cut.
    bases: Vec<(AttributeId, Number)>,
    bases_by_row: FxHashMap<Row, Range<usize>>,
    edits: Vec<Edit>,
    /// The entities that an edit concerns, with its place.
    edited: Vec<(Who, usize)>,
}

/// How one template's lists differ.
struct Edit {
    tags: Difference<Tag>,
    abilities: Difference<AbilityId>,
    effects: Difference<EffectId>,
    inputs: Vec<NewDefault>,
}

/// An input of an effect that the template has kept, which its instances took the default of.
struct NewDefault {
    effect: EffectId,
    input: ValueSlot,
    old: Number,
}

/// What a base value starts as, before and after.
struct Start {
    old: (AttributeId, Number),
    new: (AttributeId, Number),
}

/// Two lists, less what they share. A repeated item counts each time.
struct Difference<T> {
    lost: Vec<T>,
    gained: Vec<T>,
}

impl<T: Copy + PartialEq> Difference<T> {
    fn of(old: impl IntoIterator<Item = T>, new: &[T]) -> Self {
        let (mut lost, mut gained) = (Vec::new(), new.to_vec());
        for item in old {
            match gained.iter().position(|&other| other == item) {
                Some(at) => _ = gained.remove(at),
                None => lost.push(item),
            }
        }
        Self { lost, gained }
    }

    fn is_empty(&self) -> bool {
        self.lost.is_empty() && self.gained.is_empty()
    }
}

/// The definition that a load finds for an old one.
fn heir<I: DefinitionId, T>(old: &Catalog<I, T>, new: &Catalog<I, T>, id: I) -> Option<I> {
    new.find_saved(old.name(id))
}

/// The old and the new rules, or a template of each.
struct Versions<'a, T> {
    old: &'a T,
    new: &'a T,
}

impl Versions<'_, Definitions> {
    /// Those that differ, or that a bound may have cut.
    fn starts(&self, template: &Versions<TemplateDef>) -> Vec<Start> {
        let all = |rules: &Definitions, template: &TemplateDef| {
            let mut starts = Vec::from_iter(rules.attributes.iter().map(|(_, def)| def.initial));
            template.attributes.iter().for_each(|&(id, value)| starts[id.index()] = value);
            starts
        };
        let (before, after) = (all(self.old, template.old), all(self.new, template.new));
        let starts = self.old.attributes.iter().filter_map(|(old, def)| {
            let new = heir(&self.old.attributes, &self.new.attributes, old)?;
            let start = Start { old: (old, before[old.index()]), new: (new, after[new.index()]) };
            let is_stored = def.derived.is_none() && self.new.attributes[new].derived.is_none();
            let is_bounded = def.min.is_some() || def.max.is_some();
            (is_stored && (is_bounded || start.old.1 != start.new.1)).then_some(start)
        });
        starts.collect()
    }

    fn edit(&self, Versions { old, new }: &Versions<TemplateDef>) -> Option<Edit> {
        let ability = |&id| heir(&self.old.abilities, &self.new.abilities, id);
        let effect = |&id| heir(&self.old.effects, &self.new.effects, id);
        let mut abilities =
            Difference::of(old.abilities.iter().filter_map(ability), &new.abilities);
        abilities.lost.retain(|ability| !new.abilities.contains(ability));
        let kept = old.effects.iter().filter_map(|id| Some((*id, effect(id)?)));
        let kept = kept.filter(|(_, id)| new.effects.contains(id));
        let edit = Edit {
            tags: Difference::of(old.tags.iter().copied(), &new.tags),
            abilities,
            effects: Difference::of(old.effects.iter().filter_map(effect), &new.effects),
            inputs: kept.flat_map(|(old, new)| self.new_defaults(old, new)).collect(),
        };
        let is_same = edit.tags.is_empty() && edit.abilities.is_empty() && edit.effects.is_empty();
        (!is_same || !edit.inputs.is_empty()).then_some(edit)
    }

    fn new_defaults(&self, old: EffectId, effect: EffectId) -> impl Iterator<Item = NewDefault> {
        let inputs = (0..).zip(&self.new.effects[effect].inputs);
        inputs.filter_map(move |(slot, &(name, default))| {
            let &(_, old) = self.old.effects[old].inputs.iter().find(|input| input.0 == name)?;
            (old != default).then_some(NewDefault { effect, input: ValueSlot(slot), old })
        })
    }
}

impl Tuning {
    /// Compares a world, still under its old rules, with new ones.
    pub(crate) fn survey(view: View, new: &Definitions) -> Self {
        let (rules, mut tuning) = (Versions { old: view.rules, new }, Self::default());
        let mut by_template = FxHashMap::<TemplateId, _>::default();
        for row in view.state.entities.rows() {
            let id = rules.old.templates.id(view.state.entities[row].template());
            let plan = by_template.entry(id).or_insert_with(|| {
                let heir = heir(&rules.old.templates, &new.templates, id)?;
                let template =
                    Versions { old: &rules.old.templates[id], new: &new.templates[heir] };
                let edit = rules.edit(&template).map(|edit| {
                    tuning.edits.push(edit);
                    tuning.edits.len() - 1
                });
                Some((rules.starts(&template), edit))
            });
            let Some((starts, edit)) = plan else { continue };
            tuning.note_bases(view, row, starts);
            tuning.edited.extend(edit.map(|edit| (view.state.entities.who(row), edit)));
        }
        tuning
    }

    fn note_bases(&mut self, view: View, row: Row, starts: &[Start]) {
        let (first, is_dead) = (self.bases.len(), view.has(row, EntityFlags::DEAD));
        for &Start { old: (attribute, start), new } in starts {
            let base = view.values(row, attribute).base;
            let is_untouched = base == view.bounds(row, attribute).clamp(start)
                && !(is_dead && view.rules.attributes[attribute].lethal);
            self.bases.extend((is_untouched && base != new.1).then_some(new));
        }
        if self.bases.len() > first {
            self.bases_by_row.insert(row, first..self.bases.len());
        }
    }

    /// The bases that replace an entity's saved ones.
    #[inline]
    pub(crate) fn bases_of(&self, row: Row) -> &[(AttributeId, Number)] {
        self.bases_by_row.get(&row).map_or(&[], |range| &self.bases[range.clone()])
    }

    /// One cause for each entity whose template's lists have changed, to run under the new rules.
    pub(crate) fn causes(&self) -> impl Iterator<Item = impl FnOnce(&mut Run)> {
        self.edited.iter().map(move |&(who, edit)| {
            move |run: &mut Run| {
                // An earlier cause, or the listener, may have despawned it.
                if let Some(row) = run.state.entities.find(who) {
                    run.edit(row, &self.edits[edit], self.bases_of(row));
                }
            }
        })
    }
}

impl Run<'_> {
    /// The bases come again, since the edit may move the bounds that cut them.
    fn edit(&mut self, row: Row, edit: &Edit, bases: &[(AttributeId, Number)]) {
        let nobody = Attribution::default();
        edit.abilities.lost.iter().for_each(|&ability| self.set_granted(row, ability, false));
        edit.abilities.gained.iter().for_each(|&ability| self.set_granted(row, ability, true));
        self.state.mark(row, Aspects::all());
        let (change, is_dead) =
            (&mut self.begin(row, nobody), self.view().has(row, EntityFlags::DEAD));
        let lethal = |id: AttributeId| self.rules.attributes[id].lethal;
        let bases = bases.iter().copied().filter(|&(id, _)| !(is_dead && lethal(id)));
        self.form(change, Vec::from_iter(bases), |run, change| {
            for default in &edit.inputs {
                let Some(slot) = run.innate(row, default.effect) else { continue };
                run.take_default(slot, default);
                change.touch_instance(run.rules, &run.rules.effects[default.effect]);
            }
            run.finish(change);
            for &tag in &edit.tags.lost {
                run.write_tag(row, tag, nobody, |own| own.saturating_sub(1));
            }
            for &tag in &edit.tags.gained {
                run.write_tag(row, tag, nobody, |own| own.saturating_add(1));
            }
            for &effect in &edit.effects.lost {
                let slot = run.innate(row, effect);
                run.remove_selected(slot.as_slice(), Some(1), nobody);
            }
            // A corpse gets them when it is revived.
            for &effect in edit.effects.gained.iter().filter(|_| !is_dead) {
                run.apply_own(row, effect, Manner::Innate, None);
            }
        });
        self.check_deaths();
    }

    /// The instance that a template's effect made, as far as can be told: the oldest that the entity
    /// gave itself, and that is no item's.
    fn innate(&self, row: Row, effect: EffectId) -> Option<InstanceSlot> {
        let (instances, who) = (&self.state.instances, self.state.entities.who(row));
        instances
            .of_effect(row, effect)
            .find(|&slot| instances[slot].source() == who && instances.item(slot).is_none())
    }

    /// Gives an input its new default, and evaluates again the modifiers that read it, unless they roll.
    fn take_default(
        &mut self,
        slot: InstanceSlot,
        &NewDefault { effect, input, old }: &NewDefault,
    ) {
        let (def, at) = (&self.rules.effects[effect], usize::from(input.0));
        if self.state.instances.value(slot, at) != old {
            return;
        }
        self.state.instances.set_value(slot, at, def.inputs[at].1);
        let frame = self.view().instance_frame(slot).for_snapshots();
        let reads =
            |expr: &Expr| matches!(expr, Expr::Variable(Variable::Value(it)) if *it == input);
        for (index, modifier) in def.modifiers.iter().enumerate() {
            if !modifier.live
                && modifier.amount.contains(reads)
                && !modifier.amount.contains(Expr::draws)
            {
                let amount = self.eval(&modifier.amount, &frame);
                self.state.instances.set_modifier(self.rules, slot, index, amount);
            }
        }
    }
}
