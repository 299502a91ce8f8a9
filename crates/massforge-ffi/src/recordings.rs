//! Recording a world, and replaying a recording.

use std::ffi::c_char;
use std::fs::File;
use std::io::{self, Write};

use massforge::{Ending, Hashes, Recorder, Recording, Replay, Time, World};

use crate::callbacks::required;
use crate::commands::MfWriter;
use crate::hosted::Playback;
use crate::hud::MF_NEVER;
use crate::listeners::{Loan, MfRelease};
use crate::pointers::{
    Count, In, InArray, Mut, Out, OutArray, OutObject, OutSized, Ref, Text, UserData, growing,
};
use crate::rules::MfRules;
use crate::status::{Error, MfStatus, Result, guard};
use crate::values::{MfBool, MfTime};
use crate::world::{Held, Hosted, MfWorld};

/// Where a recording goes, and how often it has a hash. All zero keeps all of it in memory.
#[derive(Default)]
#[repr(C)]
pub struct MfRecorder {
    size: u32,
    /// Hashes after each command, so that a replay names the one that differs. That reads the whole world.
    hash_each_command: MfBool,
    /// The game time between hashes. Zero is a second for every 1,000 entities.
    hash_interval: MfTime,
    /// Keeps at least this much of the latest game time, in bounded memory.
    keep_last: MfTime,
    /// A file to replace, which is written at the end of each frame.
    path: Text,
}

growing!(MfRecorder);

impl MfRecorder {
    fn build(&self, stream: Option<Stream>) -> Result<Recorder> {
        let hashes = match (self.hash_each_command, self.hash_interval) {
            (0, 0) => Hashes::default(),
            (0, interval @ 1..) => Hashes::Every(Time::from_flicks(interval)),
            (_, 0) => Hashes::EachCommand,
            _ => {
                return Err(Error::argument(
                    "`hash_interval` is negative, or goes with `hash_each_command`",
                ));
            }
        };
        let recorder = match (self.keep_last, self.path.optional("path")?, stream) {
            (0, None, None) => Recorder::in_memory(),
            (span @ 1.., None, None) => Recorder::last(Time::from_flicks(span)),
            (0, Some(path), None) => {
                Recorder::to_writer(LateFile { path: path.into(), file: None })
            }
            (0, None, Some(stream)) => Recorder::to_writer(stream),
            _ => {
                return Err(Error::argument(
                    "a recording takes one of a positive `keep_last`, a `path` and a writer",
                ));
            }
        };
        Ok(recorder.hashes(hashes))
    }
}

/// A file that is replaced only once there is something to write, so that a refused start leaves it alone.
struct LateFile {
    path: String,
    file: Option<File>,
}

impl Write for LateFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let named = |why: io::Error| io::Error::new(why.kind(), format!("{}: {why}", self.path));
        match &mut self.file {
            Some(file) => file.write(bytes),
            unopened => {
                File::create(&self.path).and_then(|file| unopened.insert(file).write(bytes))
            }
        }
        .map_err(named)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The host's writer.
struct Stream {
    writer: MfWriter,
    loan: Loan,
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.writer.map(|writer| {
            // SAFETY: the host promises a callback of this type until it is released.
            unsafe { writer(self.loan.user(), bytes.as_ptr(), bytes.len()) }
        });
        match taken {
            Some(1..) => Ok(bytes.len()),
            _ => Err(io::Error::other("the writer did not take the bytes")),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Hosted<'_> {
    fn start_recording(&mut self, recorder: Recorder) -> Result {
        self.world.get_mut()?.start_recording(recorder)?;
        self.recording = None;
        Ok(())
    }

    fn playback(&mut self) -> Result<&mut Playback> {
        match &mut self.world {
            Held::Replay(playback) => Ok(playback),
            _ => Err(not_a_replay()),
        }
    }
}

fn not_a_replay() -> Error {
    Error::argument("the world is not a replay's")
}

/// Records all that happens to the world from now on, for a replay that needs no host code: the rules, a
/// save, every call, the callbacks' answers, and hashes of the state.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_start_recording(
    world: Mut<MfWorld>,
    recorder: In<MfRecorder>,
) -> MfStatus {
    world.write_hosted(|hosted| hosted.start_recording(recorder.read("recorder")?.build(None)?))
}

/// The same, into a writer, which is called at the end of each frame. If it fails the recording ends, and the
/// world goes on. `release`, which may be null, is called exactly once, even if this call fails.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_stream_recording(
    world: Mut<MfWorld>,
    recorder: In<MfRecorder>,
    writer: MfWriter,
    release: MfRelease,
    user: UserData,
) -> MfStatus {
    let stream = Stream { writer, loan: Loan::new(user, release) };
    world.write_hosted(|hosted| {
        required(writer)?;
        hosted.start_recording(recorder.read("recorder")?.build(Some(stream))?)
    })
}

/// Whether the world is being recorded.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_is_recording(world: Ref<MfWorld>, recording: Out<MfBool>) -> MfStatus {
    world.read(|world| recording.answer("recording", world.is_recording().into()))
}

/// Leaves a text in the recording, such as "the boss appears". With no recording it does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_note(world: Mut<MfWorld>, text: Text) -> MfStatus {
    world.write(|world| text.read("text").map(|text| world.note(text)))
}

/// Writes out the calls since the last frame, or gives the first failure to write.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_flush_recording(world: Mut<MfWorld>) -> MfStatus {
    world.write(|world| Ok(world.flush_recording()?))
}

/// Closes the recording. One that is in memory stays there for `mf_world_recorded`, until the next starts.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_stop_recording(world: Mut<MfWorld>) -> MfStatus {
    world.write_hosted(|hosted| {
        let bytes = hosted.world.get_mut()?.stop_recording()?;
        hosted.recording = Some(bytes).filter(|bytes| !bytes.is_empty());
        Ok(())
    })
}

/// The recording that is in memory, as a whole file. One that is running goes on.
///
/// It works on a poisoned world too, and then ends with the call that met the bug.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_recorded(
    world: Ref<MfWorld>,
    bytes: OutArray<u8>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    guard(|| {
        let (hosted, bytes) =
            (world.get("world")?.even_if_poisoned()?, bytes.buffer(capacity, "bytes")?);
        match &hosted.recording {
            Some(closed) if !hosted.world.is_recording() => bytes.copy(closed, length),
            _ => bytes.copy(&hosted.world.recorded()?, length),
        }
    })
}

/// Carries on the recording of the world that this one replaces, such as the last level's, if that has one.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_take_over_recording(
    world: Mut<MfWorld>,
    former: Mut<MfWorld>,
) -> MfStatus {
    world.write(|world| {
        Ok(world.take_over_recording(former.get("former")?.hosted_mut()?.world.get_mut()?)?)
    })
}

/// How a recording ends: an `MF_ENDING_*`.
pub type MfEnding = u32;

/// It was closed.
pub const MF_ENDING_WHOLE: MfEnding = 1;
/// It was never closed, as after a crash.
pub const MF_ENDING_CUT_SHORT: MfEnding = 2;
/// Part of it is not what was written, and all from there on is lost.
pub const MF_ENDING_DAMAGED: MfEnding = 3;

/// What a replay has found so far.
#[derive(Default)]
#[repr(C)]
pub struct MfReplayStatus {
    size: u32,
    /// Whether all of the recording has been played.
    is_over: MfBool,
    /// How the recording ends.
    ending: MfEnding,
    /// Whether a hash has differed.
    diverged: MfBool,
    /// The game time of the last hash that agreed before that one.
    diverged_from: MfTime,
    /// The game time of that one.
    diverged_to: MfTime,
    /// The commands that have been played.
    commands: u64,
    /// The hashes that agreed.
    hashes: u64,
    /// The commands that were accepted when they were recorded, and are refused now.
    newly_refused: u64,
    /// The calls of a callback that have no recorded answer.
    unanswered: u64,
}

growing!(MfReplayStatus);

impl MfReplayStatus {
    fn of(Playback { replay, ending }: &Playback) -> Self {
        let found = replay.findings();
        let divergence = found.divergence.as_ref();
        Self {
            size: 0,
            is_over: replay.is_over().into(),
            ending: match ending {
                Ending::Whole => MF_ENDING_WHOLE,
                Ending::CutShort => MF_ENDING_CUT_SHORT,
                _ => MF_ENDING_DAMAGED,
            },
            diverged: divergence.is_some().into(),
            diverged_from: divergence.map_or(0, |it| it.from.flicks()),
            diverged_to: divergence.map_or(0, |it| it.to.flicks()),
            commands: found.commands,
            hashes: found.hashes,
            newly_refused: found.newly_refused,
            unanswered: found.unanswered,
        }
    }
}

/// A world at the start of a recording, which `mf_replay_play` moves on and `mf_world_destroy` frees.
/// It answers queries and raises events as any other does, but takes no commands.
///
/// With null `rules` it has the recorded ones, and checks each hash. Under others it checks none, and the
/// dice may fall differently.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replay_create(
    bytes: InArray<u8>,
    length: Count,
    rules: Ref<MfRules>,
    world: OutObject<MfWorld>,
) -> MfStatus {
    let open = || {
        let recording = Recording::from_bytes(bytes.to_vec(length, "bytes")?)?;
        let replay = match rules.get("rules") {
            Ok(rules) => Replay::under(&recording, &rules.0),
            Err(_) => Replay::new(&recording),
        };
        Ok(Held::Replay(Box::new(Playback { replay: replay?, ending: recording.ending() })).into())
    };
    guard(|| world.give("world", open))
}

/// Plays until a game time, or with `MF_NEVER` to the end. A divergence does not stop it. `status` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replay_play(
    world: Mut<MfWorld>,
    until: MfTime,
    status: OutSized<MfReplayStatus>,
) -> MfStatus {
    world.write_hosted(|hosted| {
        let (put, playback) = (status.optional("status")?, hosted.playback()?);
        let played = match until {
            MF_NEVER => playback.replay.play(),
            _ => playback.replay.play_until(Time::from_flicks(until)),
        };
        put(MfReplayStatus::of(playback));
        hosted.follow_rules();
        Ok(played?)
    })
}

/// What it has found as JSON, with the parts of the state and the command at which it first differed, and
/// what the rules had no place for. The length counts the NUL.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replay_findings(
    world: Ref<MfWorld>,
    text: OutArray<c_char>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    world.read_hosted(|hosted| {
        let Held::Replay(playback) = &hosted.world else { return Err(not_a_replay()) };
        let json = serde_json::to_string(playback.replay.findings()).map_err(Error::argument)?;
        text.text(&json, capacity, length)
    })
}

/// Ends a replay where it stands, and leaves an ordinary world to be played on.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replay_finish(world: Mut<MfWorld>) -> MfStatus {
    world.write_hosted(|hosted| {
        let empty = Held::Own(Box::new(World::new(hosted.playback()?.replay.world().rules(), 0)));
        if let Held::Replay(playback) = std::mem::replace(&mut hosted.world, empty) {
            hosted.world = Held::Own(Box::new(playback.replay.into_world()));
        }
        Ok(())
    })
}
