//! The one path of every call that changes gameplay: it builds a [`Command`], which the world executes
//! or, for lockstep, hands to the host as bytes.

use massforge::{Attempt, Command, Reply, Rules, SavedCommand};

use crate::actions::MfOutcome;
use crate::clock::MfProgress;
use crate::hosted::Diversion;
use crate::pointers::{Count, InArray, Mut, OutList, OutSized, UserData, growing};
use crate::saves::{MF_ENCODING_BINARY, MF_ENCODING_JSON, MfEncoding, not_an_encoding};
use crate::status::{Error, MF_ERROR_WRITE, MfStatus, Result};
use crate::values::{
    MfBool, MfEntity, MfInstance, MfLifecycle, MfNumber, MfPayload, MfTicket, MfTime,
};
use crate::world::{Held, Hosted, MfWorld};

/// Takes bytes, which are valid until it returns, and says whether it could. It cannot call the world.
pub type MfWriter =
    Option<unsafe extern "C-unwind" fn(user: UserData, bytes: *const u8, length: usize) -> MfBool>;

impl Hosted<'_> {
    /// Executes a command of the host's, or diverts it.
    pub(crate) fn submit(&mut self, command: Command) -> Result<Reply> {
        let Some(divert) = &self.diversion else { return self.execute(command) };
        match divert(&self.world.save_command(&command)?) {
            true => Ok(Reply::Done),
            false => Err(Error::new(MF_ERROR_WRITE, "the writer did not take the command")),
        }
    }

    fn execute(&mut self, command: Command) -> Result<Reply> {
        if matches!(self.world, Held::Replay(_)) {
            return Err(Error::argument("a replay takes no commands before `mf_replay_finish`"));
        }
        let world = self.world.get_mut()?;
        let new_rules = match &command {
            Command::ReloadRules(rules, _) | Command::Retune(rules, _) => Some(rules),
            _ => None,
        };
        // Callbacks that the change itself sets off already need the new rules.
        let changes_rules = new_rules.inspect(|rules| self.shared_rules.set(rules)).is_some();
        let reply = world.execute(command);
        if changes_rules {
            self.follow_rules();
        }
        match reply? {
            Reply::Misfits(misfits) => self.dropped = misfits,
            Reply::Loaded(loaded) => {
                self.dropped = [loaded.dropped, loaded.clipped].concat();
                self.loaded = Some(loaded.handles);
            }
            reply => return Ok(reply),
        }
        Ok(Reply::Done)
    }
}

impl Mut<MfWorld<'_>> {
    /// Submits a command whose reply the caller has no use for.
    pub(crate) fn command(self, build: impl FnOnce(&Rules) -> Result<Command>) -> MfStatus {
        self.request(|| Ok(drop), build)
    }

    /// Submits a command. `output` first checks where its reply goes, so that none is lost.
    pub(crate) fn request<Put: FnOnce(MfReply)>(
        self,
        output: impl FnOnce() -> Result<Put>,
        build: impl FnOnce(&Rules) -> Result<Command>,
    ) -> MfStatus {
        self.write_hosted(|hosted| {
            let put = output()?;
            let command = build(hosted.world.rules())?;
            hosted.submit(command).map(|reply| put(MfReply::of(&reply)))
        })
    }
}

/// What a command gave. A field that its call does not give is zero.
#[derive(Default)]
#[repr(C)]
pub struct MfReply {
    size: u32,
    /// A call that moves time stopped early at `advance_budget`.
    out_of_budget: MfBool,
    /// How far the clock moved.
    elapsed: MfTime,
    /// Scaled time that the next call will spend.
    banked: MfTime,
    /// The entity that a spawn made.
    pub(crate) entity: MfEntity,
    /// The use that began.
    pub(crate) lifecycle: MfLifecycle,
    /// The request that was queued.
    pub(crate) ticket: MfTicket,
    /// What an action took, gave or changed.
    amount: MfNumber,
    /// The lasting instance that an application made or reapplied.
    instance: MfInstance,
    /// The payload that a launch made.
    payload: MfPayload,
}

growing!(MfReply);

impl MfReply {
    fn of(reply: &Reply) -> Self {
        let none = Self::default();
        match *reply {
            Reply::Entity(entity) => Self { entity: entity.into(), ..none },
            Reply::Lifecycle(lifecycle) | Reply::Attempt(Attempt::Used(lifecycle)) => {
                Self { lifecycle: lifecycle.into(), ..none }
            }
            Reply::Ticket(ticket) => Self { ticket: ticket.into(), ..none },
            Reply::Outcome(outcome) => Self {
                amount: outcome.amount.millionths(),
                instance: outcome.instance.into(),
                payload: outcome.payload.into(),
                ..none
            },
            Reply::Progress(progress) => Self {
                out_of_budget: progress.out_of_budget.into(),
                elapsed: progress.elapsed.flicks(),
                banked: progress.banked.flicks(),
                ..none
            },
            _ => none,
        }
    }
}

impl OutSized<MfOutcome> {
    pub(crate) fn takes_reply(self) -> Result<impl FnOnce(MfReply)> {
        let put = self.optional("outcome")?;
        Ok(|MfReply { amount, instance, payload, .. }| {
            put(MfOutcome { size: 0, reserved: 0, amount, instance, payload });
        })
    }
}

impl OutSized<MfProgress> {
    pub(crate) fn takes_reply(self) -> Result<impl FnOnce(MfReply)> {
        let put = self.optional("progress")?;
        Ok(|MfReply { out_of_budget, elapsed, banked, .. }| {
            put(MfProgress { size: 0, out_of_budget, elapsed, banked });
        })
    }
}

/// The entities of a batch that was spawned.
pub(crate) fn spawned(reply: &Reply) -> impl Iterator<Item = MfEntity> {
    let entities = if let Reply::Entities(entities) = reply { &entities[..] } else { &[] };
    entities.iter().map(|&entity| entity.into())
}

/// For lockstep: from now on, each call that would change gameplay is not made, but is given to `writer` as
/// one command, for `mf_world_execute` on every peer. A null writer ends that.
///
/// Such a call gives `MF_OK` and results of zero. Calls that move time are among them. Rollbacks, settings
/// that describe the host, and what callbacks and the listener do are not.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_divert_commands(
    world: Mut<MfWorld>,
    encoding: MfEncoding,
    writer: MfWriter,
    user: UserData,
) -> MfStatus {
    world.write_hosted(|hosted| {
        hosted.world.get_mut()?;
        let encode: fn(&SavedCommand) -> Vec<u8> = match encoding {
            MF_ENCODING_BINARY => SavedCommand::to_bytes,
            MF_ENCODING_JSON => |command| command.to_json().into_bytes(),
            _ => return Err(not_an_encoding(encoding)),
        };
        hosted.diversion = writer.map(|writer| -> Diversion {
            Box::new(move |command| {
                let bytes = encode(command);
                // SAFETY: the host promises a callback of this type, and the array outlives the call.
                unsafe { writer(user, bytes.as_ptr(), bytes.len()) != 0 }
            })
        });
        Ok(())
    })
}

/// Makes the call that a command stands for, even while commands are diverted, and gives its status.
/// A command can do anything that the host can, so take one only from a peer that you trust.
///
/// `reply` may be null, and so may `batch`, a list of the `MfEntity`s of a batch that was spawned. If
/// that is short it has those that fit, and the full count, and the status is still `MF_OK`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_execute(
    world: Mut<MfWorld>,
    bytes: InArray<u8>,
    length: Count,
    reply: OutSized<MfReply>,
    batch: OutList<MfEntity>,
) -> MfStatus {
    world.write_hosted(|hosted| {
        let (put, mut batch) = (reply.optional("reply")?, batch.open("batch")?);
        let saved = SavedCommand::from_bytes(&bytes.to_vec(length, "bytes")?)?;
        let command = hosted.world.get_mut()?.load_command(&saved)?;
        let reply = hosted.execute(command)?;
        put(MfReply::of(&reply));
        batch.extend(spawned(&reply));
        // The command cannot be repeated, so a short list is no failure.
        let _ = batch.close();
        Ok(())
    })
}
