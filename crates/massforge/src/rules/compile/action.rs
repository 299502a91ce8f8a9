//! Compiles actions.

use super::Compiler;
use super::names::{ImplicitWrite, Usage};
use super::site::{Home, Site};
use crate::diagnostics::{At, Diagnostic, Place};
use crate::formula::{Formula, LocalSlot, Role, Subject};
use crate::handles::ItemKey;
use crate::ids::{Area, AttributeId, Cue, DamageKindId, EffectId, Input};
use crate::number::Number;
use crate::rules::{
    Arguments, Captured, Choice, Cooldowns, HitPart, Labels, Link, MAX_NESTING, Op, Order,
    Recipient, Selection, Shape, Step, StepList, TriggerEvent, Verb, Write,
};
use crate::spec::{ActionSpec, Map, Value};

/// The most locals in one list, inputs or vars of one definition, and elements of one operand.
pub(super) const MAX_VALUES: usize = 1024;

/// A hit keeps one bit for each.
const MAX_ADDED_LABELS: usize = u64::BITS as usize;

const COMMON_KEYS: [&str; 7] = ["when", "times", "on", "shape", "take", "order", "by"];

impl Compiler<'_> {
    pub(super) fn steps(&mut self, at: At, site: &mut Site, specs: &[ActionSpec]) -> StepList {
        let steps = self.each(at, specs, |this, at, spec| this.step(at, site, spec));
        StepList { steps, locals: std::mem::take(&mut site.locals).len() as u16 }
    }

    pub(super) fn step(&mut self, at: At, site: &mut Site, spec: &ActionSpec) -> Option<Step> {
        let outer_loop = site.in_loop;
        site.runs_first = spec.required && site.bar_on_required.is_none() && site.nesting == 0;
        let on = self.recipient(at, site, spec);
        let shape = self.shape(at.key("shape"), site, &spec.shape);
        let take = self.optional(at.key("take"), site, &spec.take);
        site.in_loop |= on.is_none_or(Recipient::is_many);
        let times = self.optional(at.key("times"), site, &spec.times);
        site.in_loop |= times.is_some();
        let when = self.optional(at.key("when"), site, &spec.when);
        let by = match &spec.by {
            Some(name) => self.role(at.key("by"), site, name),
            None => Some(if site.trigger().is_some() { Role::Owner } else { Role::Source }),
        };
        let op = self.verb(at, spec).and_then(|verb| {
            let op = OpCompiler { compiler: self, site, at, verb, spec }.op();
            op.inspect(|op| self.note_write(at.key(verb.key()), op))
        });
        (site.in_loop, site.runs_first) = (outer_loop, false);
        // Even an action with a mistake sets its local, or every use of it would be another.
        site.locals.extend(spec.r#let.iter().chain(&spec.r#as).cloned());
        let shuffled = spec.order == Order::Random;
        Some(Step { op: op?, when, times, on: on?, shape, take, shuffled, by: by? })
    }

    /// The numbers that go to the host with an area. The names are the host's, so any will do.
    pub(super) fn shape(&mut self, at: At, site: &mut Site, specs: &Map<Value>) -> Shape {
        if specs.len() > MAX_VALUES {
            self.report.key_error(at, format!("a shape takes at most {MAX_VALUES} numbers"));
            return Shape::new();
        }
        let numbers = specs.iter().filter_map(|(name, value)| {
            let formula = self.formula(at.key(name), site, value);
            Some((Input(self.intern_at(Place::key(at.key(name)), name)?), formula))
        });
        numbers.collect()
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

    fn note_write(&mut self, at: At, op: &Op) {
        let Some(notes) = &mut self.notes else { return };
        let mut implicit = |write| notes.implicit_writes.push((at.path(), write));
        match op {
            Op::Damage { kind, .. } => implicit(ImplicitWrite::Damage(*kind)),
            Op::Hit { parts, .. } => {
                parts.iter().for_each(|part| implicit(ImplicitWrite::Damage(part.kind)));
            }
            Op::Heal { .. } => implicit(ImplicitWrite::Heal),
            Op::Revive { .. } => implicit(ImplicitWrite::Revive),
            Op::Write { attribute, .. } => _ = notes.written.insert(*attribute),
            Op::Summon { attributes, .. } => {
                notes.written.extend(attributes.iter().map(|(attribute, _)| attribute));
            }
            _ => {}
        }
    }

    fn role(&mut self, at: At, site: &Site, name: &str) -> Option<Role> {
        let role = Role::named(name);
        match role {
            Some(role) => self.note_role(at.into(), site, role),
            None => self.report.unknown(at, "role", name, Role::ALL.map(Role::name)),
        }
        role
    }

    /// A role, or in a host's action an entity that its scope names.
    fn party(&mut self, at: At, site: &Site, name: &str) -> Option<Subject> {
        match self.scope.as_mut().map(|scope| scope.entity(name)) {
            Some(Ok(entity)) => Some(Subject::Named(entity)),
            Some(Err(error)) if Role::named(name).is_none() => self.refuse_name(at.into(), error),
            _ => self.role(at, site, name).map(Subject::Role),
        }
    }

    fn recipient(&mut self, at: At, site: &Site, spec: &ActionSpec) -> Option<Recipient> {
        let here = at.key("on");
        let on = match spec.on.as_deref() {
            // The host may still give its action an area.
            None if site.home == Home::Host && site.nesting == 0 => {
                return Some(Recipient::Role(Role::Target));
            }
            None => Recipient::Role(Role::Target),
            Some(name) if name.starts_with("area:") => {
                Recipient::Area(Area(self.intern(here, &name["area:".len()..])?))
            }
            Some("summons") => Recipient::Summons,
            Some(name) if site.nesting == 0 => Recipient::Role(self.role(here, site, name)?),
            Some(name) => match self.party(here, site, name)? {
                Subject::Role(role) => Recipient::Role(role),
                Subject::Named(entity) => Recipient::Named(entity),
            },
        };
        let keys = [("take", spec.take.is_some()), ("order", spec.order != Order::default())];
        for (key, _) in keys.into_iter().filter(|&(_, given)| given && !on.is_many()) {
            let message = format!("`{key}` needs `on = \"area:NAME\"` or `on = \"summons\"`");
            self.report.key_error(at.key(key), message);
        }
        if !spec.shape.is_empty() && !matches!(on, Recipient::Area(_)) {
            self.report.key_error(at.key("shape"), "`shape` needs `on = \"area:NAME\"`");
        }
        Some(on)
    }
}

/// Compiles the operands of one action. `None` from a method means that it has reported a mistake.
struct OpCompiler<'o, 'c, 's> {
    compiler: &'o mut Compiler<'c>,
    site: &'o mut Site<'s>,
    at: At<'o>,
    verb: Verb,
    spec: &'o ActionSpec,
}

impl OpCompiler<'_, '_, '_> {
    /// Within an op, what cannot fail comes first, so that every mistake is found.
    fn op(&mut self) -> Option<Op> {
        let (rules, spec, at) = (self.compiler.rules, self.spec, self.at);
        let here = at.key(self.verb.key());
        Some(match self.verb {
            Verb::Add => self.write(Write::Add, spec.add.as_ref()?)?,
            Verb::Set => self.write(Write::Set, spec.set.as_ref()?)?,
            Verb::Scale => self.write(Write::Scale, spec.scale.as_ref()?)?,
            Verb::Damage => {
                let (kind, labels) = (self.kind(at, &spec.kind), self.labels(at, &spec.labels));
                let all = self.compiler.hit_labels(kind, &labels);
                let amount = self.labelled_amount(here, spec.damage.as_ref()?, all);
                let (store, captured) = (self.result(), Captured::default());
                Op::Damage { amount, kind, labels, store, captured }
            }
            Verb::Hit => Op::Hit { parts: self.parts()?, store: self.result() },
            Verb::Heal => {
                let labels = self.labels(at, &spec.labels);
                Op::Heal {
                    amount: self.labelled_amount(here, spec.heal.as_ref()?, labels.clone()),
                    labels,
                    store: self.result(),
                    prevents_death: spec.prevents_death,
                    captured: Captured::default(),
                }
            }
            Verb::Revive => Op::Revive { amount: self.own_formula(&spec.revive)? },
            Verb::Apply => self.apply()?,
            Verb::Launch => self.launch()?,
            Verb::RemoveItem => {
                Op::RemoveItem { item: self.item("remove_item", spec.remove_item)? }
            }
            Verb::Remove => Op::Remove {
                stacks: self.optional("stacks", &spec.stacks),
                selection: self.selection(spec.remove.as_ref()?)?,
            },
            Verb::Refresh => Op::Refresh { selection: self.selection(spec.refresh.as_ref()?)? },
            Verb::Extend => Op::Extend {
                amount: self.needed("amount", &spec.amount),
                selection: self.selection(spec.extend.as_ref()?)?,
            },
            Verb::Dispel => Op::Dispel {
                count: self.optional("count", &spec.count),
                choose: spec.choose,
                stacks: self.optional("stacks", &spec.stacks),
                store: self.result(),
                label: self.compiler.label(here.into(), spec.dispel.as_ref()?, Usage::Needs)?,
            },
            Verb::Transfer => {
                let to = self.compiler.needed(at, "to", &spec.to);
                let to = to.and_then(|name| self.compiler.party(at.key("to"), self.site, name));
                let label = spec.transfer.as_ref()?;
                Op::Transfer {
                    count: self.optional("count", &spec.count),
                    choose: spec.choose,
                    copy: spec.copy,
                    store: self.result(),
                    label: self.compiler.label(here.into(), label, Usage::Needs)?,
                    to: to?,
                }
            }
            Verb::AddTag => Op::AddTag {
                count: self.one_by_default("count", &spec.count),
                tag: self.compiler.tag(here.into(), spec.add_tag.as_ref()?, Usage::Gives)?,
            },
            Verb::RemoveTag => Op::RemoveTag {
                count: self.one_by_default("count", &spec.count),
                tag: self.compiler.tag(here.into(), spec.remove_tag.as_ref()?, Usage::Needs)?,
            },
            Verb::Grant => Op::Grant {
                ability: self.compiler.find(here, &rules.abilities, spec.grant.as_ref()?)?,
            },
            Verb::Revoke => Op::Revoke {
                ability: self.compiler.find(here, &rules.abilities, spec.revoke.as_ref()?)?,
            },
            Verb::Use => self.use_ability()?,
            Verb::StartCooldown => Op::StartCooldown {
                amount: self.optional("amount", &spec.amount),
                ability: self.cooldowns(here, spec.start_cooldown.as_ref()?)?,
            },
            Verb::ReduceCooldown => Op::ReduceCooldown {
                amount: self.needed("amount", &spec.amount),
                ability: self.cooldowns(here, spec.reduce_cooldown.as_ref()?)?,
            },
            Verb::Interrupt => Op::Interrupt,
            Verb::DelayCast => {
                self.compiler.needs_format_5 = true;
                Op::DelayCast { amount: self.own_formula(&spec.delay_cast)? }
            }
            Verb::FinishCast => Op::FinishCast,
            Verb::AdvanceClock => self.advance_clock()?,
            Verb::Summon => Op::Summon {
                count: self.one_by_default("count", &spec.count),
                attributes: self.summon_attributes(),
                link: self.link(),
                template: self.compiler.find(here, &rules.templates, spec.summon.as_ref()?)?,
            },
            Verb::Dismiss => Op::Dismiss,
            Verb::SetAmount => {
                self.needs_hook(TriggerEvent::can_set_amount);
                Op::SetAmount { amount: self.own_formula(&spec.set_amount)? }
            }
            Verb::AddLabel => self.add_label()?,
            Verb::Cancel => {
                self.needs_hook(TriggerEvent::is_hook);
                Op::Cancel
            }
            Verb::Store => {
                let value = self.needed("value", &spec.value);
                self.needs_instance(here, "`store` writes a var of")?;
                let var = self.compiler.var_slot(here.into(), self.site, spec.store.as_ref()?)?;
                Op::Store { var, value }
            }
            Verb::DrainShield => {
                let amount = self.own_formula(&spec.drain_shield)?;
                self.needs_instance(here, "`drain_shield` takes from")?;
                Op::DrainShield { amount }
            }
            Verb::Do => {
                Op::Do { steps: self.nested(here, spec.r#do.as_ref()?), together: spec.together }
            }
            Verb::Pick => self.pick()?,
            Verb::Let => Op::Let {
                value: self.needed("value", &spec.value),
                local: self.local(here, spec.r#let.as_ref()?),
            },
            Verb::Raise => {
                Op::Raise { event: self.compiler.find(here, &rules.events, spec.raise.as_ref()?)? }
            }
            Verb::Cue => Op::Cue {
                inputs: self.arguments(None),
                cue: Cue(self.compiler.intern(here, spec.cue.as_ref()?)?),
            },
            Verb::Call => Op::Call {
                inputs: self.arguments(None),
                action: self.compiler.find(here, &rules.host_actions, spec.call.as_ref()?)?,
            },
        })
    }

    fn optional(&mut self, key: &str, value: &Option<Value>) -> Option<Formula> {
        self.compiler.optional(self.at.key(key), self.site, value)
    }

    /// The value of the verb's own key.
    fn own_formula(&mut self, value: &Option<Value>) -> Option<Formula> {
        self.optional(self.verb.key(), value)
    }

    fn needed(&mut self, key: &str, value: &Option<Value>) -> Formula {
        self.compiler.needed_formula(self.at, self.site, key, value)
    }

    fn one_by_default(&mut self, key: &str, value: &Option<Value>) -> Formula {
        self.optional(key, value).unwrap_or_else(|| 1.into())
    }

    fn write(&mut self, how: Write, name: &str) -> Option<Op> {
        let amount = self.needed("amount", &self.spec.amount);
        let attribute = self.compiler.writable(self.at.key(self.verb.key()).into(), name)?;
        Some(Op::Write { how, attribute, amount })
    }

    fn kind(&mut self, at: At, name: &Option<String>) -> Option<DamageKindId> {
        let rules = self.compiler.rules;
        let name =
            name.as_ref().filter(|&name| name != "default" || rules.default_damage.is_some())?;
        self.compiler.find(at.key("kind"), &rules.damage_kinds, name)
    }

    fn labels(&mut self, at: At, names: &[String]) -> Labels {
        self.compiler.labels(at.key("labels"), names, Usage::Gives)
    }

    /// The amount of a hit or heal, which reads the source for these labels too.
    fn labelled_amount(&mut self, at: At, value: &Value, labels: Labels) -> Formula {
        self.site.hit_labels = labels;
        let amount = self.compiler.formula(at, self.site, value);
        self.site.hit_labels.clear();
        amount
    }

    /// Checks the length of the verb's own list.
    fn elements<'e, T>(&mut self, list: &'e Option<Vec<T>>, what: &str) -> Option<&'e [T]> {
        let (key, list) = (self.verb.key(), list.as_deref()?);
        if !(1..=MAX_VALUES).contains(&list.len()) {
            let message = format!("`{key}` takes 1 to {MAX_VALUES} {what}");
            self.compiler.report.key_error(self.at.key(key), message);
            return None;
        }
        Some(list)
    }

    fn parts(&mut self) -> Option<Vec<HitPart>> {
        let (spec, at) = (self.spec, self.at);
        let (shared, list) = (self.labels(at, &spec.labels), at.key("hit"));
        let parts = self.elements(&spec.hit, "parts")?.iter().enumerate();
        let parts = parts.filter_map(|(index, part)| {
            let at = list.index(index);
            let kind = self.kind(at, &part.kind);
            let mut labels = shared.clone();
            labels.extend(self.labels(at, &part.labels));
            let all = self.compiler.hit_labels(kind, &labels);
            let amount = self.compiler.needed(at, "amount", &part.amount)?;
            let amount = self.labelled_amount(at.key("amount"), amount, all);
            Some(HitPart { amount, kind, labels, captured: Captured::default() })
        });
        Some(parts.collect())
    }

    fn apply(&mut self) -> Option<Op> {
        let (effects, spec, at) = (&self.compiler.rules.effects, self.spec, self.at);
        let name = spec.apply.as_ref()?;
        let effect = self.compiler.find(at.key("apply"), effects, name);
        let bar = self.site.bar_on_required.or(match spec.times {
            _ if self.site.nesting > 0 => Some("`required` cannot be inside a `do` or a `pick`"),
            Some(_) => Some("`required` and `times` cannot be used together"),
            None => None,
        });
        if let Some(reason) = bar.filter(|_| spec.required) {
            self.compiler.report.key_error(at.key("required"), reason);
        }
        let is_instant = effect.is_some_and(|effect| effects[effect].is_instant());
        let needs = [
            ("linked", spec.linked.is_some(), "link"),
            ("item", spec.item.is_some(), "carry a key"),
        ];
        for (key, _, purpose) in needs.into_iter().filter(|&(_, given, _)| given && is_instant) {
            let message = format!("`{name}` is instant, so it leaves no instance to {purpose}");
            self.compiler.report.key_error(at.key(key), message);
        }
        Some(Op::Apply {
            inputs: self.arguments(effect.map(|effect| &effects[effect].inputs[..])),
            stacks: self.one_by_default("stacks", &spec.stacks),
            link: self.link(),
            item: self.item("item", spec.item),
            effect: effect?,
            required: spec.required,
        })
    }

    fn launch(&mut self) -> Option<Op> {
        let (effects, spec) = (&self.compiler.rules.effects, self.spec);
        let effect = self.compiler.find(self.at.key("launch"), effects, spec.launch.as_ref()?);
        Some(Op::Launch {
            inputs: self.arguments(effect.map(|effect| &effects[effect].inputs[..])),
            stacks: self.one_by_default("stacks", &spec.stacks),
            flight: self.optional("flight", &spec.flight),
            lifetime: self.optional("lifetime", &spec.lifetime),
            effect: effect?,
        })
    }

    fn item(&mut self, key: &str, item: Option<u64>) -> Option<ItemKey> {
        if item.is_some() && self.site.home != Home::Host {
            let message = format!("item keys are the host's, so the rules cannot use `{key}`");
            let help = "to have one effect end with another, apply it with `linked`";
            let error = Diagnostic::error(self.at.key(key).path(), message);
            self.compiler.report.add(error.at_key().with_help(help));
        }
        item.map(ItemKey)
    }

    fn link(&mut self) -> Option<Link> {
        let (name, at) = (self.spec.linked.as_ref()?, self.at);
        self.compiler.needs_format_5 = true;
        if name == "self" {
            return self.needs_instance(at.key("linked"), "`self` is").map(|()| Link::Running);
        }
        self.compiler.lasting_effect(at.key("linked"), name, "`linked`").map(Link::Newest)
    }

    fn use_ability(&mut self) -> Option<Op> {
        let (abilities, spec) = (&self.compiler.rules.abilities, self.spec);
        let name = spec.r#use.as_ref()?;
        let ability = self.compiler.find(self.at.key("use"), abilities, name);
        let inputs = self.arguments(ability.map(|ability| &abilities[ability].inputs[..]));
        if spec.triggered && abilities[ability?].channel.is_some() {
            let message = format!("`{name}` has a channel, so its use cannot be `triggered`");
            self.compiler.report.key_error(self.at.key("triggered"), message);
        }
        Some(Op::Use { ability: ability?, inputs, triggered: spec.triggered })
    }

    /// An ability's own name wins over the prefixes.
    fn cooldowns(&mut self, at: At, name: &str) -> Option<Cooldowns> {
        let rules = self.compiler.rules;
        match name.split_once(':').filter(|_| rules.abilities.lookup(name).is_none()) {
            Some(("label", label)) => {
                self.compiler.label(at.into(), label, Usage::Needs).map(Cooldowns::Labelled)
            }
            Some(("group", group)) => {
                self.compiler.find(at, &rules.groups, group).map(Cooldowns::Group)
            }
            _ => self.compiler.find(at, &rules.abilities, name).map(Cooldowns::Ability),
        }
    }

    fn advance_clock(&mut self) -> Option<Op> {
        let amount = self.one_by_default("amount", &self.spec.amount);
        let (name, at) = (self.spec.advance_clock.as_ref()?, self.at.key("advance_clock"));
        let clocks = &self.compiler.rules.clocks;
        let message = match name.as_str() {
            "world" => "the clock `world` cannot be advanced",
            "default" if clocks.lookup(name).is_none() => {
                "the clock `default` is not declared, so it is `world`, which cannot be advanced"
            }
            _ => {
                return Some(Op::AdvanceClock {
                    clock: self.compiler.find(at, clocks, name)?,
                    amount,
                });
            }
        };
        let help = "declare a clock that moves only by hand: `clocks.turns = { rate = 0 }`";
        self.compiler.report.add(Diagnostic::error(at.path(), message).with_help(help));
        None
    }

    fn summon_attributes(&mut self) -> Vec<(AttributeId, Formula)> {
        self.compiler.attribute_amounts(self.at.key("attributes"), self.site, &self.spec.attributes)
    }

    fn pick(&mut self) -> Option<Op> {
        let (spec, at) = (self.spec, self.at);
        let (count, list) = (self.one_by_default("count", &spec.count), at.key("pick"));
        let specs = self.elements(&spec.pick, "choices")?.iter().enumerate();
        // Every weight is read before any choice runs, so none can see a choice's locals.
        let weights = specs.clone().map(|(index, choice)| {
            self.compiler.optional(list.index(index).key("weight"), self.site, &choice.weight)
        });
        let weights: Vec<_> = weights.collect();
        let choices = specs.zip(weights).map(|((index, choice), weight)| Choice {
            weight: weight.unwrap_or_else(|| 1.into()),
            steps: self.nested(list.index(index).key("actions"), &choice.actions),
        });
        Some(Op::Pick { choices: choices.collect(), count })
    }

    fn nested(&mut self, at: At, specs: &[ActionSpec]) -> Vec<Step> {
        if self.site.nesting == MAX_NESTING {
            let message = format!("`do` and `pick` can nest at most {MAX_NESTING} deep");
            self.compiler.report.key_error(at, message);
            return Vec::new();
        }
        self.site.nesting += 1;
        let steps = self.compiler.each(at, specs, |this, at, spec| this.step(at, self.site, spec));
        self.site.nesting -= 1;
        steps
    }

    fn add_label(&mut self) -> Option<Op> {
        self.needs_hook(TriggerEvent::can_set_amount);
        let at = self.at.key("add_label");
        let label = self.compiler.label(at.into(), self.spec.add_label.as_ref()?, Usage::Gives)?;
        let all = &mut self.compiler.added_labels;
        if !all.contains(&label) {
            if all.len() == MAX_ADDED_LABELS {
                let message = format!("hooks can add at most {MAX_ADDED_LABELS} different labels");
                self.compiler.report.error(at, message);
                return None;
            }
            all.push(label);
        }
        Some(Op::AddLabel { label })
    }

    fn needs_hook(&mut self, suits: fn(TriggerEvent) -> bool) {
        if !self.site.trigger().is_some_and(suits) {
            let hooks = TriggerEvent::BUILT_IN.iter().filter(|event| suits(event.1));
            let hooks = crate::diagnostics::alternatives(hooks.map(|event| event.0));
            let key = self.verb.key();
            let message = format!("`{key}` means something only in a trigger on {hooks}");
            self.compiler.report.key_error(self.at.key(key), message);
        }
    }

    fn needs_instance(&mut self, at: At, lead: &str) -> Option<()> {
        if self.site.home != Home::LastingEffect {
            let message =
                format!("{lead} the running instance, so it is only for a lasting effect");
            self.compiler.report.error(at, message);
            return None;
        }
        Some(())
    }

    /// The inputs of an action. Those for an effect or an ability must be ones that it declares.
    fn arguments(&mut self, declared: Option<&[(Input, Number)]>) -> Arguments {
        let Self { compiler, site, at, spec, .. } = self;
        let at = at.key("inputs");
        if spec.inputs.len() > MAX_VALUES {
            compiler.report.key_error(at, format!("an action takes at most {MAX_VALUES} inputs"));
            return Arguments::new();
        }
        let arguments = spec.inputs.iter().filter_map(|(name, value)| {
            let (formula, place) =
                (compiler.formula(at.key(name), site, value), Place::key(at.key(name)));
            let input = match declared {
                Some(declared) => declared[compiler.input_slot(place, declared, name)?].0,
                None => Input(compiler.intern_at(place, name)?),
            };
            Some((input, formula))
        });
        arguments.collect()
    }

    fn selection(&mut self, name: &str) -> Option<Selection> {
        let (effects, at) = (&self.compiler.rules.effects, self.at);
        let here = at.key(self.verb.key());
        let from = self
            .spec
            .from
            .as_ref()
            .and_then(|name| self.compiler.role(at.key("from"), self.site, name));
        let effect: Option<EffectId> = match name {
            "self" => self.needs_instance(here, "`self` is").map(|()| None)?,
            _ => Some(self.compiler.find(here, effects, name)?),
        };
        Some(Selection { effect, from })
    }

    /// The local that `as` names.
    fn result(&mut self) -> Option<LocalSlot> {
        let (name, at) = (self.spec.r#as.as_ref()?, self.at);
        Some(self.local(at.key("as"), name))
    }

    fn local(&mut self, at: At, name: &str) -> LocalSlot {
        let (slot, is_new) = self.site.locals.insert_full(name.to_owned());
        if name.is_empty() {
            self.compiler.report.error(at, "a local needs a name");
        } else if is_new && slot == MAX_VALUES {
            self.compiler.report.error(at, format!("one list can set at most {MAX_VALUES} locals"));
        }
        LocalSlot(slot as u16)
    }
}
