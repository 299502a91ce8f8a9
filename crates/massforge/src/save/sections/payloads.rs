//! The payloads that are on their way. They belong to no entity, so only a world save has them.

use std::sync::Arc;

use super::common::PlaceRecord;
use super::context::{NameReader, NameWriter};
use super::mix::{Mix, bits, join};
use crate::handles::{HostKey, PayloadNumber, SourceId, Who};
use crate::ids::{AttributeId, EffectId, Label, Symbol};
use crate::number::Number;
use crate::rules::{Bounds, Definitions, Operation};
use crate::save::codec::{Map, Name, Named, record};
use crate::save::error::{Flaw, ensure};
use crate::save::misfit::Misfits;
use crate::state::{
    Capture, CapturedModifier, CapturedValue, Credit, Launch, PayloadSlot, Payloads, State,
};
use crate::time::Time;
use crate::view::View;

record! {
    struct PayloadRecord {
        0 number: u64,
        1 effect: Name,
        2 stacks: u32,
        3 source?: Who,
        4 source_id?: Option<SourceId>,
        5 source_key?: Option<HostKey>,
        6 target?: Who,
        7 place?: Option<PlaceRecord>,
        8 remaining: Time,
        9 lands?: bool,
        10 inputs?: Map<Name, Number>,
        /// The source's attributes that read the same for any labels.
        11 captures?: Map<Name, Number>,
        12 labelled_captures?: Map<Name, LabelledValue>,
    }

    struct LabelledValue {
        0 base: Number,
        1 min?: Option<Number>,
        2 max?: Option<Number>,
        /// Oldest first.
        3 modifiers: Vec<LabelledModifier>,
    }

    struct LabelledModifier {
        0 operation: Operation,
        1 amount: Number,
        2 strongest_of?: Option<Name>,
        3 labels?: Vec<Name>,
    }
}

/// Oldest first.
pub(in crate::save) type PayloadRecords = Named<Vec<PayloadRecord>>;

pub(in crate::save) fn capture(view: View) -> PayloadRecords {
    let mut names = NameWriter::default();
    let all = view.state.payloads.by_age().into_iter();
    let record = all.map(|slot| PayloadRecord::capture(view, slot, &mut names)).collect();
    Named { names: names.table, record }
}

impl PayloadRecord {
    fn capture(view: View, slot: PayloadSlot, names: &mut NameWriter) -> Self {
        let (rules, payloads, symbols) = (view.rules, &view.state.payloads, &view.state.symbols);
        let Launch { number, effect, stacks, source, source_key, target, place, ends, lands } =
            payloads[slot];
        let inputs = rules.effects[effect].inputs.iter().map(|it| names.of_symbol(symbols, it.0.0));
        let inputs = inputs.zip(payloads.inputs(slot).iter().copied()).collect();
        let (mut captures, mut labelled_captures) = (Map::default(), Map::default());
        for capture in payloads.captures(slot) {
            let name = names.of(&rules.attributes, capture.value.attribute);
            if capture.modifiers.is_empty() {
                captures.push((name, capture.value.number));
            } else {
                let name_of = |symbol| names.of_symbol(symbols, symbol);
                labelled_captures.push((name, LabelledValue::capture(&capture, name_of)));
            }
        }
        Self {
            number: number.0,
            effect: names.of(&rules.effects, effect),
            stacks,
            source: source.who,
            source_id: source.source_id,
            source_key,
            target,
            place: place.map(Into::into),
            remaining: ends - view.now(),
            lands,
            inputs,
            captures,
            labelled_captures,
        }
    }

    /// A capture of an attribute that is gone is left out, since nothing can read it.
    fn install(
        &self,
        effect: EffectId,
        state: &mut State,
        rules: &Definitions,
        names: &NameReader,
    ) -> Result<(), Flaw> {
        let Self {
            number,
            effect: _,
            stacks,
            source,
            source_id,
            source_key,
            target,
            place,
            remaining,
            lands,
            ref inputs,
            ref captures,
            ref labelled_captures,
        } = *self;
        let launch = Launch {
            number: PayloadNumber(number),
            effect,
            stacks,
            source: Credit { who: source, source_id },
            source_key,
            target,
            place: place.map(Into::into),
            ends: state.clock.now + remaining,
            lands,
        };
        let inputs = Vec::from_iter(names.inputs(&rules.effects[effect].inputs, inputs));
        let slot = state.payloads.begin(launch, &inputs, state.clock.now);

        let mut all = Vec::new();
        for &(name, value) in captures.iter() {
            let value = names.find(name).map(|attribute| CapturedValue::plain(attribute, value));
            all.extend(value.map(|value| Capture { value, modifiers: Default::default() }));
        }
        let mut symbol = |name: Name| match state.symbols.find(&names.table[name]) {
            Some(known) => Ok(known),
            None => Arc::make_mut(&mut state.symbols).intern(&names.table[name]).map_err(Flaw::new),
        };
        for (name, saved) in labelled_captures.iter() {
            all.extend(names.find(*name).map(|id| saved.install(id, &mut symbol)).transpose()?);
        }
        all.sort_by_key(|capture| capture.value.attribute);
        all.dedup_by_key(|capture| capture.value.attribute);
        all.iter().for_each(|capture| state.payloads.add_capture(slot, capture));
        Ok(())
    }
}

impl LabelledValue {
    fn capture(capture: &Capture, mut name_of: impl FnMut(Symbol) -> Name) -> Self {
        let CapturedValue { attribute: _, number, bounds } = capture.value;
        let modifiers = capture.modifiers.iter().map(|modifier| {
            let CapturedModifier { operation, strongest_of, amount, ref labels } = *modifier;
            let labels = labels.iter().map(|label| name_of(label.0)).collect();
            LabelledModifier {
                operation,
                amount,
                strongest_of: strongest_of.map(&mut name_of),
                labels,
            }
        });
        Self {
            base: number,
            min: Some(bounds.min).filter(|&min| min != Number::MIN),
            max: Some(bounds.max).filter(|&max| max != Number::MAX),
            modifiers: modifiers.collect(),
        }
    }

    fn install(
        &self,
        attribute: AttributeId,
        symbol: &mut impl FnMut(Name) -> Result<Symbol, Flaw>,
    ) -> Result<Capture, Flaw> {
        let Self { base, min, max, ref modifiers } = *self;
        let modifiers = modifiers.iter().map(|modifier| {
            let LabelledModifier { operation, amount, strongest_of, ref labels } = *modifier;
            let strongest_of = strongest_of.map(&mut *symbol).transpose()?;
            let labels = labels.iter().map(|&name| symbol(name).map(Label));
            let labels = labels.collect::<Result<_, _>>()?;
            Ok(CapturedModifier { operation, strongest_of, amount, labels })
        });
        let bounds = Bounds { min: min.unwrap_or(Number::MIN), max: max.unwrap_or(Number::MAX) };
        let value = CapturedValue { attribute, number: base, bounds };
        Ok(Capture { value, modifiers: modifiers.collect::<Result<_, Flaw>>()? })
    }
}

/// `last` is the last number that was given out.
pub(in crate::save) fn validate(saved: &PayloadRecords, last: u64) -> Result<(), Flaw> {
    let all = &saved.record;
    ensure(all.len() <= Payloads::LIMIT, "there are more than a world can hold")?;
    ensure(
        all.is_sorted_by(|one, next| one.number < next.number)
            && all.iter().all(|payload| (1..=last).contains(&payload.number)),
        "their numbers must rise, from 1 up to their counter at most",
    )?;
    ensure(all.iter().all(|payload| payload.stacks >= 1), "`stacks` must be at least 1")?;
    ensure(all.iter().all(|it| it.remaining >= Time::ZERO), "`remaining` cannot be negative")
}

/// One whose effect is gone is a misfit.
pub(in crate::save) fn install(
    saved: &PayloadRecords,
    state: &mut State,
    rules: &Definitions,
    misfits: &mut Misfits,
) -> Result<(), Flaw> {
    let names = &NameReader::new(&saved.names, rules, &state.symbols);
    saved.record.iter().try_for_each(|payload| match names.require(payload.effect, misfits) {
        Some(effect) => payload.install(effect, state, rules, names),
        None => Ok(()),
    })
}

/// They count in their order, but the numbers of their handles do not. A world with none adds nothing.
#[inline(never)]
pub(in crate::save) fn hash(view: View) -> u64 {
    let (payloads, symbols) = (&view.state.payloads, &view.state.symbols);
    // By its text, since a load may have had to intern it.
    let name = |symbol: Symbol| xxhash_rust::xxh3::xxh3_64(symbols.name(symbol).as_bytes());
    let hash_capture = |Capture { value, modifiers }| {
        let CapturedValue { attribute, number, bounds } = value;
        let own =
            Mix::new(attribute.index() as u64, bits(number)).numbers(&[bounds.min, bounds.max]);
        let whole = modifiers.iter().fold(own, |mix, modifier| {
            let CapturedModifier { operation, strongest_of, amount, ref labels } = *modifier;
            let mix = mix.two(operation as u64, bits(amount)).word(strongest_of.map_or(0, name));
            labels.iter().fold(mix, |mix, label| mix.word(name(label.0)))
        });
        whole.end()
    };
    payloads.by_age().into_iter().fold(0, |older, slot| {
        let Launch { number: _, effect, stacks, source, source_key: _, target, place, ends, lands } =
            payloads[slot];
        let captures = payloads.captures(slot).map(hash_capture).fold(0, u64::wrapping_add);
        Mix::new(older, join(effect.index() as u32, stacks))
            .two(source.who.to_bits(), source.source_id.map_or(0, SourceId::to_bits))
            .two(target.to_bits(), captures)
            .two(ends.flicks() as u64, lands)
            .numbers(payloads.inputs(slot))
            .place(place)
            .end()
    })
}
