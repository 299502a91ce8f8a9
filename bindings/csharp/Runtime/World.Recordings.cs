#nullable enable

using System;
using System.IO;

namespace Massforge
{
    public unsafe partial class World
    {
        /// <summary>Whether the world is being recorded.</summary>
        public bool IsRecording
        {
            get
            {
                Status.Check(Native.mf_world_is_recording(Handle, out var recording));
                return recording != 0;
            }
        }

        /// <summary>For lockstep: each call that would change gameplay is not made, but goes to the writer as one command. Null ends that.</summary>
        /// <remarks>Such a call gives default results. Calls that move time are among them; what callbacks and the listener do is not.</remarks>
        public void DivertCommands(BytesWriter? writer, SaveEncoding encoding = SaveEncoding.Binary) =>
            Replace("commands", writer, user => Native.mf_world_divert_commands(Handle, encoding, writer == null ? null : Trampolines.Writer, user));

        /// <summary>Makes the call that a command stands for, which can do anything, so it must come from a trusted peer. The span takes a batch that is spawned.</summary>
        public Reply Execute(ReadOnlySpan<byte> command, Span<Entity> batch = default)
        {
            Status.Check(Execute(command, batch, out var reply));
            return reply;
        }

        /// <summary>Makes the call that a command stands for, or says why the game refuses it.</summary>
        public bool TryExecute(ReadOnlySpan<byte> command, out Reply reply, out Refusal refusal) =>
            Status.Accepted(Execute(command, default, out reply), out refusal);

        /// <summary>Records all that happens from now on, in memory, for a <see cref="Replay"/>. With <paramref name="keepLast"/>, only about that much is kept.</summary>
        public void StartRecording(GameTime keepLast = default, Hashes hashes = default)
        {
            var recorder = hashes.ToRecorder();
            recorder.KeepLast = keepLast.Flicks;
            Status.Check(Native.mf_world_start_recording(Handle, recorder));
        }

        /// <summary>Records to a stream, which is written and flushed at the end of each frame, and is left open.</summary>
        public void StartRecording(Stream stream, Hashes hashes = default)
        {
            _ = stream ?? throw new ArgumentNullException(nameof(stream));
            var writer = OwnHandle.Keep(new BytesWriter(bytes =>
            {
                stream.Write(bytes);
                stream.Flush();
            }));
            Status.Check(Native.mf_world_stream_recording(Handle, hashes.ToRecorder(), Trampolines.Writer, Trampolines.Release, writer.User));
        }

        /// <summary>Leaves a text in the recording, if there is one.</summary>
        public void Note(string text) => Status.Check(Native.mf_world_note(Handle, Native.Text(text)));

        /// <summary>Writes out the calls since the last frame, for a game whose time seldom moves.</summary>
        public void FlushRecording() => Status.Check(Native.mf_world_flush_recording(Handle));

        /// <summary>Closes the recording. One that is in memory stays there until the next starts.</summary>
        public void StopRecording() => Status.Check(Native.mf_world_stop_recording(Handle));

        /// <summary>The recording that is in memory, as a whole file. One that is running goes on.</summary>
        public byte[] Recorded()
        {
            using var bytes = Buffer<byte>.Take();
            while (bytes.WasShort(Native.mf_world_recorded(Handle, bytes.Start, bytes.Capacity, out bytes.Count))) { }
            return bytes.Results.ToArray();
        }

        private int Execute(ReadOnlySpan<byte> command, Span<Entity> batch, out Reply reply)
        {
            reply = Reply.Sized;
            fixed (byte* bytes = command)
            fixed (Entity* entities = batch)
            {
                var list = new MfList { Items = entities, Capacity = (nuint)batch.Length, ElementSize = (nuint)sizeof(Entity) };
                return Native.mf_world_execute(Handle, bytes, (nuint)command.Length, ref reply, ref list);
            }
        }
    }

    /// <summary>When a recording hashes the state. The default is each second for every 1,000 entities.</summary>
    public readonly struct Hashes
    {
        private readonly bool _eachCommand;
        private readonly GameTime _interval;

        private Hashes(bool eachCommand, GameTime interval) => (_eachCommand, _interval) = (eachCommand, interval);

        /// <summary>After each command, so that a replay names the one that differs. A hash reads the whole world.</summary>
        public static Hashes EachCommand => new Hashes(true, default);

        /// <summary>Whenever this much game time has passed.</summary>
        public static Hashes Every(GameTime interval) => new Hashes(false, interval);

        internal unsafe MfRecorder ToRecorder() =>
            new MfRecorder { Size = (uint)sizeof(MfRecorder), HashEachCommand = Native.Flag(_eachCommand), HashInterval = _interval.Flicks };
    }

    /// <summary>A world that plays a recording, with none of the game's code. It takes no commands until it is finished.</summary>
    public sealed unsafe class Replay : World
    {
        /// <summary>The world at the recording's start. Under the recorded rules it checks each hash; under others, none.</summary>
        public Replay(ReadOnlySpan<byte> recording, Rules? rules = null) : base(Open(recording, rules)) { }

        /// <summary>Plays to the end. A divergence does not stop it.</summary>
        public ReplayStatus Play() => PlayUntil(GameTime.Never);

        /// <summary>Plays until a game time.</summary>
        public ReplayStatus PlayUntil(GameTime time)
        {
            var status = ReplayStatus.Sized;
            Status.Check(Native.mf_replay_play(Handle, time.Flicks, ref status));
            return status;
        }

        /// <summary>What it has found as JSON, with the parts of the state and the command at which it first differed.</summary>
        public string Findings()
        {
            using var text = Buffer<byte>.Take();
            while (text.WasShort(Native.mf_replay_findings(Handle, text.Start, text.Capacity, out text.Count))) { }
            return text.ToText();
        }

        /// <summary>Ends the replay where it stands, and leaves an ordinary world to be played on.</summary>
        public void Finish() => Status.Check(Native.mf_replay_finish(Handle));

        private static IntPtr Open(ReadOnlySpan<byte> recording, Rules? rules)
        {
            Native.CheckVersion();
            using var recorded = new RulesHandle(IntPtr.Zero, owns: false);
            fixed (byte* bytes = recording)
            {
                Status.Check(Native.mf_replay_create(bytes, (nuint)recording.Length, rules?.Handle ?? recorded, out var world));
                return world;
            }
        }
    }
}
