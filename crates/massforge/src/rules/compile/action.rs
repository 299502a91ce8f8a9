//! Compiles actions.

use super::Compiler;
use super::notes::{ImplicitWrite, Usage};
use super::site::{Home, Site};
use crate::diagnostics::{At, Diagnostic, Part};
use crate::formula::{Formula, LocalSlot, Role};
use crate::ids::{Area, Cue, EffectId, Input};
use crate::rules::{Arguments, Op, Recipient, Selection, Step, StepList, Verb, Write};
use crate::spec::{ActionSpec, Value};

/// The most locals in one list, and the most inputs of one effect, ability, cue or call.
pub(super) const MAX_VALUES: usize = 1024;

const COMMON_KEYS: [&str; 3] = ["when", "on", "by"];

impl Compiler<'_> {
    pub(super) fn steps(&mut self, at: At, site: &mut Site, specs: &[ActionSpec]) -> StepList {
        let steps = self.each(at, specs, |this, at, spec| this.step(at, site, spec));
        StepList { steps, locals: std::mem::take(&mut site.locals).len() as u16 }
    }

    pub(super) fn step(&mut self, at: At, site: &mut Site, spec: &ActionSpec) -> Option<Step> {
        site.runs_first = spec.required && site.bar_on_required.is_none();
        let when = self.optional(at.key("when"), site, &spec.when);
        let on = self.recipient(at.key("on"), spec.on.as_deref());
        let by = match &spec.by {
            Some(name) => self.role(at.key("by"), name),
            None => Some(if site.in_trigger { Role::Owner } else { Role::Source }),
        };
        let op = self.verb(at, spec).and_then(|verb| {
            self.op(at, site, verb, spec).inspect(|op| self.note_write(at.key(verb.key()), op))
        });
        site.runs_first = false;
        // Even an action with a mistake sets its local, or every use of it would be another.
        site.locals.extend(spec.r#let.iter().chain(&spec.r#as).cloned());
        Some(Step { op: op?, when, on: on?, by: by? })
    }

    fn verb(&mut self, at: At, spec: &ActionSpec) -> Option<Verb> {
        let given: Vec<_> = spec.keys().filter_map(|(key, set)| set.then_some(key)).collect();
        let verbs = Verb::ALL.iter().map(|v| (v.key(), given.contains(&v.key()).then_some(*v)));
        let (name, verb) = self.one_of(at, verbs)?;
        let allowed = || verb.options().iter().copied().chain(COMMON_KEYS);
        for stray in given.into_iter().filter(|&key| key != name && allowed().all(|ok| ok != key)) {
            let error =
                Diagnostic::error(at.key(stray).path(), format!("`{name}` takes no `{stray}`"));
            let help = self.report.suggest(stray, allowed());
            self.report.add(error.at_key().suggesting(help));
        }
        Some(verb)
    }

    fn op(&mut self, at: At, site: &mut Site, verb: Verb, spec: &ActionSpec) -> Option<Op> {
        let key = verb.key();
        let (rules, here) = (self.rules, at.key(key));
        match verb {
            Verb::Add => self.write(at, site, (key, Write::Add), spec.add.as_ref()?, spec),
            Verb::Set => self.write(at, site, (key, Write::Set), spec.set.as_ref()?, spec),
            Verb::Scale => self.write(at, site, (key, Write::Scale), spec.scale.as_ref()?, spec),
            Verb::Damage => self.damage(at, site, spec),
            Verb::Heal => Some(Op::Heal {
                amount: self.optional(here, site, &spec.heal)?,
                labels: self.labels(at.key("labels"), &spec.labels, Usage::Gives),
                store: self.store(at.key("as"), site, &spec.r#as),
            }),
            Verb::Revive => Some(Op::Revive { amount: self.optional(here, site, &spec.revive)? }),
            Verb::Apply => self.apply(at, site, spec),
            Verb::Remove => Some(Op::Remove {
                stacks: self.optional(at.key("stacks"), site, &spec.stacks),
                selection: self.selection(at, site, key, spec.remove.as_ref()?, spec)?,
            }),
            Verb::Refresh => Some(Op::Refresh {
                selection: self.selection(at, site, key, spec.refresh.as_ref()?, spec)?,
            }),
            Verb::Extend => Some(Op::Extend {
                amount: self.needed_formula(at, site, "amount", &spec.amount),
                selection: self.selection(at, site, key, spec.extend.as_ref()?, spec)?,
            }),
            Verb::Dispel => Some(Op::Dispel {
                count: self.optional(at.key("count"), site, &spec.count),
                label: self.label(here, spec.dispel.as_ref()?, Usage::Needs)?,
            }),
            Verb::AddTag => Some(Op::AddTag {
                count: self.one_by_default(at.key("count"), site, &spec.count),
                tag: self.tag((here, Part::Value), spec.add_tag.as_ref()?, Usage::Gives)?,
            }),
            Verb::RemoveTag => Some(Op::RemoveTag {
                count: self.one_by_default(at.key("count"), site, &spec.count),
                tag: self.tag((here, Part::Value), spec.remove_tag.as_ref()?, Usage::Needs)?,
            }),
            Verb::Grant => Some(Op::Grant {
                ability: self.find(here, &rules.abilities, spec.grant.as_ref()?)?,
            }),
            Verb::Revoke => Some(Op::Revoke {
                ability: self.find(here, &rules.abilities, spec.revoke.as_ref()?)?,
            }),
            Verb::ReduceCooldown => Some(Op::ReduceCooldown {
                amount: self.needed_formula(at, site, "amount", &spec.amount),
                ability: self.find(here, &rules.abilities, spec.reduce_cooldown.as_ref()?)?,
            }),
            Verb::Let => Some(Op::Let {
                value: self.needed_formula(at, site, "value", &spec.value),
                local: self.store(here, site, &spec.r#let)?,
            }),
            Verb::Raise => {
                Some(Op::Raise { event: self.find(here, &rules.events, spec.raise.as_ref()?)? })
            }
            Verb::Cue => Some(Op::Cue {
                inputs: self.arguments(at, site, None, spec),
                cue: Cue(self.intern(here, spec.cue.as_ref()?)?),
            }),
            Verb::Call => Some(Op::Call {
                inputs: self.arguments(at, site, None, spec),
                action: self.find(here, &rules.host_actions, spec.call.as_ref()?)?,
            }),
            Verb::Interrupt => Some(Op::Interrupt),
        }
    }

    fn note_write(&mut self, at: At, op: &Op) {
        let Some(notes) = &mut self.notes else { return };
        let mut implicit = |write| notes.implicit_writes.push((at.path(), write));
        match *op {
            Op::Damage { kind, .. } => implicit(ImplicitWrite::Damage(kind)),
            Op::Heal { .. } => implicit(ImplicitWrite::Heal),
            Op::Revive { .. } => implicit(ImplicitWrite::Revive),
            Op::Write { attribute, .. } => _ = notes.written.insert(attribute),
            _ => {}
        }
    }

    pub(super) fn needed_formula(
        &mut self,
        at: At,
        site: &mut Site,
        key: &str,
        value: &Option<Value>,
    ) -> Formula {
        self.needed(at, key, value).map_or(0.into(), |value| self.formula(at.key(key), site, value))
    }

    fn one_by_default(&mut self, at: At, site: &mut Site, value: &Option<Value>) -> Formula {
        self.optional(at, site, value).unwrap_or_else(|| 1.into())
    }

    fn write(
        &mut self,
        at: At,
        site: &mut Site,
        (verb, how): (&str, Write),
        name: &str,
        spec: &ActionSpec,
    ) -> Option<Op> {
        let amount = self.needed_formula(at, site, "amount", &spec.amount);
        Some(Op::Write {
            how,
            attribute: self.writable((at.key(verb), Part::Value), name)?,
            amount,
        })
    }

    fn damage(&mut self, at: At, site: &mut Site, spec: &ActionSpec) -> Option<Op> {
        let rules = self.rules;
        let kind =
            spec.kind.as_ref().filter(|&name| name != "default" || rules.default_damage.is_some());
        Some(Op::Damage {
            amount: self.optional(at.key("damage"), site, &spec.damage)?,
            kind: kind.and_then(|name| self.find(at.key("kind"), &rules.damage_kinds, name)),
            labels: self.labels(at.key("labels"), &spec.labels, Usage::Gives),
            store: self.store(at.key("as"), site, &spec.r#as),
        })
    }

    fn apply(&mut self, at: At, site: &mut Site, spec: &ActionSpec) -> Option<Op> {
        let effect = self.find(at.key("apply"), &self.rules.effects, spec.apply.as_ref()?);
        if let Some(reason) = site.bar_on_required.filter(|_| spec.required) {
            self.report.key_error(at.key("required"), reason);
        }
        Some(Op::Apply {
            inputs: self.arguments(at, site, effect, spec),
            stacks: self.one_by_default(at.key("stacks"), site, &spec.stacks),
            effect: effect?,
            required: spec.required,
        })
    }

    /// The inputs of an action. Those for an effect must be ones that it declares.
    fn arguments(
        &mut self,
        at: At,
        site: &mut Site,
        effect: Option<EffectId>,
        spec: &ActionSpec,
    ) -> Arguments {
        let (rules, at) = (self.rules, at.key("inputs"));
        if spec.inputs.len() > MAX_VALUES {
            self.report.key_error(at, format!("an action takes at most {MAX_VALUES} inputs"));
            return Arguments::new();
        }
        let arguments = spec.inputs.iter().filter_map(|(name, value)| {
            let place = (at.key(name), Part::Key);
            let formula = self.formula(place.0, site, value);
            let input = match effect.map(|effect| &rules.effects[effect].inputs) {
                Some(declared) => declared[self.input_slot(place, declared, name)?].0,
                None => Input(self.intern_at(place, name)?),
            };
            Some((input, formula))
        });
        arguments.collect()
    }

    fn selection(
        &mut self,
        at: At,
        site: &Site,
        verb: &str,
        name: &str,
        spec: &ActionSpec,
    ) -> Option<Selection> {
        let from = spec.from.as_ref().and_then(|name| self.role(at.key("from"), name));
        let effect = match name {
            "self" if site.home == Home::LastingEffect => None,
            "self" => {
                let message = "`self` is the running instance, so it is only for a lasting effect";
                self.report.error(at.key(verb), message);
                return None;
            }
            _ => Some(self.find(at.key(verb), &self.rules.effects, name)?),
        };
        Some(Selection { effect, from })
    }

    fn store(&mut self, at: At, site: &mut Site, name: &Option<String>) -> Option<LocalSlot> {
        let name = name.as_ref()?;
        let (slot, is_new) = site.locals.insert_full(name.clone());
        if name.is_empty() {
            self.report.error(at, "a local needs a name");
        } else if is_new && slot == MAX_VALUES {
            self.report.error(at, format!("one list can set at most {MAX_VALUES} locals"));
        }
        Some(LocalSlot(slot as u16))
    }

    fn role(&mut self, at: At, name: &str) -> Option<Role> {
        let role = Role::named(name);
        if role.is_none() {
            self.report.unknown((at, Part::Value), "role", name, Role::ALL.map(Role::name));
        }
        role
    }

    fn recipient(&mut self, at: At, name: Option<&str>) -> Option<Recipient> {
        let name = name.unwrap_or("target");
        match name.strip_prefix("area:") {
            Some(area) => Some(Recipient::Area(Area(self.intern(at, area)?))),
            None => self.role(at, name).map(Recipient::Role),
        }
    }
}
