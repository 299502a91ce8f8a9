//! How each argument of a command is stored. Actions, uses and restores are stored as a queue's are.

use std::sync::Arc;

use crate::action::{Action, Use};
use crate::gameplay::{Aliases, HandleKind, NO_HANDLE};
use crate::handles::{
    Entity, HostKey, InstanceHandle, InstanceNumber, Lifecycle, LifecycleNumber, Payload,
    PayloadNumber, Point, SourceId, Ticket, TicketNumber, Who, WorldId,
};
use crate::ids::{DefinitionId, Name, Tag};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules::{Catalog, Definitions, Rules};
use crate::save::codec::{Blob, Field, record};
use crate::save::error::{Flaw, SaveError};
use crate::save::misfit::{MisfitReason, Misfits, SavedByName};
use crate::save::restore::Restore;
use crate::save::sections::common::PlaceRecord;
use crate::save::snapshot::Snapshot;
use crate::save::world::data::WorldSave;
use crate::save::world::load::OnMisfit;
use crate::save::world::requests::{ActionRecord, RestoreRecord, UseRecord, WorkReader};
use crate::spawn::Spawn;
use crate::state::{Call, UseRequest};
use crate::symbols::Symbols;
use crate::time::Time;
use crate::view::View;

pub(in crate::save) trait Argument: Sized {
    type Record: Field;

    fn capture(&self, view: View) -> Result<Self::Record, Refusal>;
    fn resolve(record: &Self::Record, resolver: &mut Resolver) -> Result<Self, SaveError>;
}

/// The world that stored names and numbers are to mean something in.
pub(crate) struct Resolver<'a> {
    pub(crate) rules: &'a Definitions,
    pub(crate) symbols: &'a mut Arc<Symbols>,
    pub(crate) world: WorldId,
    pub(crate) aliases: &'a Aliases,
}

impl Resolver<'_> {
    fn entity(&self, who: Who) -> Option<Entity> {
        self.aliases.replayed_entity(who).in_world(self.world)
    }

    fn required(&self, who: Who) -> Result<Entity, Flaw> {
        self.entity(who).ok_or_else(|| Flaw::new("an entity is missing"))
    }

    fn definition<I: SavedByName, T>(catalog: &Catalog<I, T>, name: &str) -> Result<I, SaveError> {
        catalog.find_saved(name).ok_or_else(|| {
            let mut misfits = Misfits::default();
            misfits.add(I::MISFIT, name, MisfitReason::Missing, 1);
            SaveError::Misfits(misfits.into_list())
        })
    }

    fn read<T>(
        &mut self,
        read: impl FnOnce(&mut WorkReader) -> Result<Option<T>, Flaw>,
    ) -> Result<T, SaveError> {
        let Self { rules, symbols, world, aliases } = self;
        let mut misfits = Misfits::default();
        let found = read(&mut WorkReader {
            rules,
            symbols,
            world: *world,
            aliases,
            misfits: &mut misfits,
        })?;
        found.ok_or_else(|| SaveError::Misfits(misfits.into_list()))
    }
}

macro_rules! as_they_are {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            type Record = Self;

            fn capture(&self, _: View) -> Result<Self, Refusal> {
                Ok(*self)
            }

            fn resolve(record: &Self, _: &mut Resolver) -> Result<Self, SaveError> {
                Ok(*record)
            }
        }
    )*};
}

as_they_are!(bool, u64, Number, Time, Option<HostKey>);

macro_rules! by_number {
    ($($handle:ident($number:ident) is $kind:ident;)*) => {$(
        impl Argument for $handle {
            type Record = u64;

            fn capture(&self, view: View) -> Result<u64, Refusal> {
                Ok(if self.world == view.state.world { self.number() } else { NO_HANDLE })
            }

            fn resolve(&number: &u64, resolver: &mut Resolver) -> Result<Self, SaveError> {
                let number = resolver.aliases.replayed(HandleKind::$kind, number);
                Ok($number(number).in_world(resolver.world))
            }
        }
    )*};
}

by_number! {
    InstanceHandle(InstanceNumber) is Instance;
    Lifecycle(LifecycleNumber) is Lifecycle;
    Payload(PayloadNumber) is Payload;
    Ticket(TicketNumber) is Ticket;
}

impl Argument for usize {
    type Record = u64;

    fn capture(&self, _: View) -> Result<u64, Refusal> {
        Ok(*self as u64)
    }

    fn resolve(&count: &u64, _: &mut Resolver) -> Result<Self, SaveError> {
        Ok(count.try_into().unwrap_or(Self::MAX))
    }
}

impl Argument for Entity {
    type Record = Who;

    fn capture(&self, view: View) -> Result<Who, Refusal> {
        Ok(view.who(Some(*self)))
    }

    fn resolve(&who: &Who, resolver: &mut Resolver) -> Result<Self, SaveError> {
        Ok(resolver.required(who)?)
    }
}

impl Argument for Option<Entity> {
    type Record = Who;

    fn capture(&self, view: View) -> Result<Who, Refusal> {
        Ok(view.who(*self))
    }

    fn resolve(&who: &Who, resolver: &mut Resolver) -> Result<Self, SaveError> {
        Ok(resolver.entity(who))
    }
}

impl Argument for Option<Point> {
    type Record = Option<PlaceRecord>;

    fn capture(&self, _: View) -> Result<Self::Record, Refusal> {
        Ok(self.map(Into::into))
    }

    fn resolve(place: &Self::Record, _: &mut Resolver) -> Result<Self, SaveError> {
        Ok(place.map(Into::into))
    }
}

impl<T: Argument> Argument for Vec<T> {
    type Record = Vec<T::Record>;

    fn capture(&self, view: View) -> Result<Self::Record, Refusal> {
        self.iter().map(|item| item.capture(view)).collect()
    }

    fn resolve(records: &Self::Record, resolver: &mut Resolver) -> Result<Self, SaveError> {
        records.iter().map(|record| T::resolve(record, resolver)).collect()
    }
}

record! {
    struct SpawnArgument {
        0 template: String,
        /// A list, since the last value for an attribute wins.
        1 attributes?: Vec<(String, Number)>,
        2 source_id?: Option<SourceId>,
        3 key?: Option<HostKey>,
    }

    struct ActionArgument {
        0 on?: Who,
        1 action: ActionRecord,
        /// It was given an option that it does not take, which its terms cannot show.
        2 bad_option?: bool,
        /// It had an ID with no name, and so has no terms. Only a recording holds one.
        3 unknown_id?: bool,
    }

    struct UseArgument {
        0 by: Who,
        1 ability: UseRecord,
    }

    struct RestoreArgument {
        0 onto: Who,
        1 restore: RestoreRecord,
    }
}

fn name_in<I: DefinitionId, T>(catalog: &Catalog<I, T>, id: I) -> Result<String, Refusal> {
    catalog.follow(id).map(|id| catalog.name(id).to_owned()).ok_or(Refusal::UnknownId)
}

impl Argument for Spawn {
    type Record = SpawnArgument;

    fn capture(&self, View { rules, .. }: View) -> Result<SpawnArgument, Refusal> {
        let Self { template, ref attributes, source_id, key } = *self;
        let named = |&(id, base)| Ok((name_in(&rules.attributes, id)?, base));
        let attributes = attributes.iter().map(named).collect::<Result<_, _>>()?;
        let template = name_in(&rules.templates, template)?;
        Ok(SpawnArgument { template, attributes, source_id, key })
    }

    fn resolve(record: &SpawnArgument, resolver: &mut Resolver) -> Result<Self, SaveError> {
        let SpawnArgument { ref template, ref attributes, source_id, key } = *record;
        let template = Resolver::definition(&resolver.rules.templates, template)?;
        let attributes = attributes.iter().map(|(name, base)| {
            Resolver::definition(&resolver.rules.attributes, name).map(|id| (id, *base))
        });
        Ok(Self { template, attributes: attributes.collect::<Result<_, _>>()?, source_id, key })
    }
}

impl ActionArgument {
    pub(in crate::save) fn recorded(action: &Action, view: View) -> Self {
        action.capture(view).unwrap_or_else(|_| {
            let Call { target, source, .. } = action.parties(view);
            Self::unknown(target, source)
        })
    }

    pub(super) fn unknown(on: Who, source: Who) -> Self {
        let action = ActionRecord { source, ..ActionRecord::default() };
        Self { on, action, unknown_id: true, ..Self::default() }
    }
}

impl Argument for Action {
    type Record = ActionArgument;

    fn capture(&self, view: View) -> Result<ActionArgument, Refusal> {
        let checked = self.check(view);
        let bad_option = match checked {
            Err(Refusal::UnknownId) => return Err(Refusal::UnknownId),
            _ => matches!(checked, Err(Refusal::BadOption)),
        };
        let call = self.parties(view);
        let action = ActionRecord::capture(view, checked.as_deref().unwrap_or(self.step()), &call);
        Ok(ActionArgument { on: call.target, action, bad_option, unknown_id: false })
    }

    fn resolve(record: &ActionArgument, resolver: &mut Resolver) -> Result<Self, SaveError> {
        let ActionArgument { on, ref action, bad_option, unknown_id } = *record;
        // All the actions that have one of these faults are refused alike.
        let bare = match (bad_option, unknown_id) {
            (true, _) => Self::interrupt().copy(),
            (_, true) => Self::add_tag(Tag::from_bits(u32::MAX)),
            _ => Self::from_step(resolver.read(|reader| reader.step(action))?),
        };
        let Call { target, source, place } = action.call(on);
        let placed = place.into_iter().fold(bare.by(resolver.entity(source)), Self::at);
        Ok(resolver.entity(target).into_iter().fold(placed, Self::on))
    }
}

impl Argument for Use {
    type Record = UseArgument;

    fn capture(&self, view: View) -> Result<UseArgument, Refusal> {
        let request = self.request(view);
        if view.check_use(&request) == Err(Refusal::UnknownId) {
            return Err(Refusal::UnknownId);
        }
        Ok(UseArgument { by: request.caster, ability: UseRecord::capture(view, &request) })
    }

    fn resolve(record: &UseArgument, resolver: &mut Resolver) -> Result<Self, SaveError> {
        let UseRequest { ability, caster, target, place, inputs } =
            resolver.read(|reader| Ok(reader.usage(&record.ability, record.by)))?;
        let bare = Self::new(ability, resolver.required(caster)?).on(resolver.entity(target));
        let placed = place.into_iter().fold(bare, Self::at);
        Ok(inputs.into_iter().fold(placed, |usage, (input, value)| usage.input(input, value)))
    }
}

impl Argument for Restore {
    type Record = Box<RestoreArgument>;

    fn capture(&self, view: View) -> Result<Self::Record, Refusal> {
        let request = self.request(view);
        let restore = RestoreRecord::capture(&request);
        Ok(Box::new(RestoreArgument { onto: request.onto, restore }))
    }

    fn resolve(record: &Self::Record, resolver: &mut Resolver) -> Result<Self, SaveError> {
        let RestoreRecord { ref snapshot, reference, target } = record.restore;
        let onto = resolver.required(record.onto)?;
        let bare = match Snapshot::checked(snapshot.clone())? {
            Snapshot::Attributes(snapshot) => Self::attributes(&snapshot, onto),
            Snapshot::Entity(snapshot) => Self::state(&snapshot, onto),
        };
        Ok(resolver
            .entity(target)
            .into_iter()
            .fold(bare, |it, target| it.target(reference, target)))
    }
}

impl Argument for WorldSave {
    type Record = Blob;

    fn capture(&self, _: View) -> Result<Blob, Refusal> {
        Ok(self.to_bytes().into())
    }

    fn resolve(bytes: &Blob, _: &mut Resolver) -> Result<Self, SaveError> {
        Self::from_bytes(bytes)
    }
}

impl Argument for OnMisfit {
    type Record = String;

    fn capture(&self, _: View) -> Result<String, Refusal> {
        Ok(String::from(match self {
            Self::Refuse => "refuse",
            Self::Drop => "drop",
        }))
    }

    fn resolve(word: &String, _: &mut Resolver) -> Result<Self, SaveError> {
        match word.as_str() {
            "refuse" => Ok(Self::Refuse),
            "drop" => Ok(Self::Drop),
            _ => Err(Flaw::new("`on_misfit` must be `refuse` or `drop`").into()),
        }
    }
}

impl Argument for Rules {
    type Record = String;

    fn capture(&self, _: View) -> Result<String, Refusal> {
        Ok(self.to_stored())
    }

    fn resolve(json: &String, _: &mut Resolver) -> Result<Self, SaveError> {
        Self::from_stored(json)
    }
}

/// Stored rules are their spec in JSON: by key, so that the spec can gain keys.
impl Rules {
    pub(in crate::save) fn to_stored(&self) -> String {
        serde_json::to_string(&*self.0.spec).expect("every key is text")
    }

    pub(crate) fn from_stored(json: &str) -> Result<Self, SaveError> {
        let spec = serde_json::from_str(json).map_err(|it| Flaw::new(it).within("its rules"))?;
        Ok(Self::from_spec(&spec).map_err(|error| {
            let mistakes = error.diagnostics().iter().map(|mistake| mistake.message());
            Flaw::new(Vec::from_iter(mistakes).join("; ")).within("its rules")
        })?)
    }
}
