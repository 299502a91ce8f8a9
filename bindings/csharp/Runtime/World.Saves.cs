#nullable enable

using System;
using System.Collections.Generic;

namespace Massforge
{
    public unsafe partial class World
    {
        /// <summary>Saves the whole world, with any named bytes of the game's own under the same checksum.</summary>
        public byte[] Save(SaveEncoding encoding = SaveEncoding.Binary, IReadOnlyDictionary<string, byte[]>? attachments = null)
        {
            using var attached = new Sources(attachments ?? new Dictionary<string, byte[]>());
            using var bytes = Buffer<byte>.Take();
            while (bytes.WasShort(Native.mf_world_save_with(Handle, encoding, attached.Start, attached.Count, bytes.Start, bytes.Capacity, out bytes.Count))) { }
            return bytes.Results.ToArray();
        }

        /// <summary>Becomes the saved world, under this one's rules, and gives what those left out or clipped. Every handle goes stale, but keys stay.</summary>
        public string[] Load(ReadOnlySpan<byte> save, OnMisfit onMisfit = OnMisfit.Refuse)
        {
            fixed (byte* bytes = save)
            {
                Status.Check(Native.mf_world_load(Handle, bytes, (nuint)save.Length, onMisfit));
            }

            return Dropped();
        }

        /// <summary>After a load, the new handle for an entity of the world that was saved.</summary>
        public Entity Loaded(Entity saved)
        {
            Status.Check(Native.mf_world_loaded_entity(Handle, saved, out var now));
            return now;
        }

        /// <summary>After a load, the new handle for an instance of the world that was saved.</summary>
        public InstanceHandle Loaded(InstanceHandle saved)
        {
            Status.Check(Native.mf_world_loaded_instance(Handle, saved, out var now));
            return now;
        }

        /// <summary>After a load, the new handle for a use of the world that was saved.</summary>
        public Lifecycle Loaded(Lifecycle saved)
        {
            Status.Check(Native.mf_world_loaded_lifecycle(Handle, saved, out var now));
            return now;
        }

        /// <summary>After a load, the new handle for a request of the world that was saved.</summary>
        public Ticket Loaded(Ticket saved)
        {
            Status.Check(Native.mf_world_loaded_ticket(Handle, saved, out var now));
            return now;
        }

        /// <summary>Changes the rules of a running world, and gives what they left out or clipped. Handles stay good.</summary>
        public string[] ReloadRules(Rules rules, OnMisfit onMisfit = OnMisfit.Refuse)
        {
            Status.Check(Native.mf_world_reload_rules(Handle, rules.Handle, onMisfit));
            return Dropped();
        }

        /// <summary>The same, and then it brings changed defaults and templates to the entities that exist, keeping what play has changed.</summary>
        public string[] Retune(Rules rules, OnMisfit onMisfit = OnMisfit.Refuse)
        {
            Status.Check(Native.mf_world_retune(Handle, rules.Handle, onMisfit));
            return Dropped();
        }

        /// <summary>One entity's state, which can be restored in any world. A <paramref name="format"/> from 1 leaves out the later sections.</summary>
        public byte[] Snapshot(Entity entity, SaveEncoding encoding = SaveEncoding.Binary, uint format = 0)
        {
            using var bytes = Buffer<byte>.Take();
            while (bytes.WasShort(Native.mf_entity_snapshot(Handle, entity, format, encoding, bytes.Start, bytes.Capacity, out bytes.Count))) { }
            return bytes.Results.ToArray();
        }

        /// <summary>One entity's base values alone.</summary>
        public byte[] SnapshotAttributes(Entity entity, SaveEncoding encoding = SaveEncoding.Binary)
        {
            using var bytes = Buffer<byte>.Take();
            while (bytes.WasShort(Native.mf_entity_snapshot_attributes(Handle, entity, encoding, bytes.Start, bytes.Capacity, out bytes.Count))) { }
            return bytes.Results.ToArray();
        }

        /// <summary>Restores a snapshot now, and gives what the rules left out or clipped. A saved cast at somebody else is aimed at <paramref name="target"/>.</summary>
        public string[] Restore(ReadOnlySpan<byte> snapshot, Entity entity, Entity target = default)
        {
            fixed (byte* bytes = snapshot)
            {
                var restore = ToRestore(bytes, snapshot.Length, entity, target);
                Status.Check(Native.mf_world_restore(Handle, restore));
            }

            return Dropped();
        }

        /// <summary>Why <see cref="Restore"/> would be refused, or none. It changes nothing.</summary>
        public Refusal CheckRestore(ReadOnlySpan<byte> snapshot, Entity entity, Entity target = default)
        {
            fixed (byte* bytes = snapshot)
            {
                var restore = ToRestore(bytes, snapshot.Length, entity, target);
                return Status.Judge(Native.mf_world_can_restore(Handle, restore));
            }
        }

        /// <summary>Queues a restore for the next pass, where it is judged.</summary>
        public Ticket QueueRestore(ReadOnlySpan<byte> snapshot, Entity entity, Entity target = default)
        {
            fixed (byte* bytes = snapshot)
            {
                var restore = ToRestore(bytes, snapshot.Length, entity, target);
                Status.Check(Native.mf_world_queue_restore(Handle, restore, out var ticket));
                return ticket;
            }
        }

        /// <summary>Takes an exact copy of the state, for a rollback.</summary>
        public Checkpoint Checkpoint()
        {
            Status.Check(Native.mf_checkpoint_create(Handle, out var checkpoint));
            return new Checkpoint(checkpoint);
        }

        /// <summary>Takes a checkpoint over an earlier one, in its memory.</summary>
        public void CheckpointInto(Checkpoint checkpoint) => Status.Check(Native.mf_checkpoint_update(Handle, checkpoint.Handle));

        /// <summary>Becomes exactly the world that the checkpoint was taken of. Handles made since will be given out again.</summary>
        public void Rollback(Checkpoint checkpoint) => Status.Check(Native.mf_world_rollback(Handle, checkpoint.Handle));

        private static MfRestore ToRestore(byte* bytes, int length, Entity entity, Entity target) =>
            new MfRestore { Size = (uint)sizeof(MfRestore), Entity = entity, Target = target, Bytes = bytes, Length = (nuint)length };

        private string[] Dropped()
        {
            using var text = Buffer<byte>.Take();
            while (text.WasShort(Native.mf_world_dropped(Handle, text.Start, text.Capacity, out text.Count))) { }
            return text.ToText().Split('\n', StringSplitOptions.RemoveEmptyEntries);
        }
    }

    /// <summary>An exact copy of a world's state in memory, handles included.</summary>
    public sealed class Checkpoint : IDisposable
    {
        internal Checkpoint(IntPtr pointer) => Handle = new CheckpointHandle(pointer);

        /// <summary>The game time at which it was taken.</summary>
        public GameTime Time
        {
            get
            {
                Status.Check(Native.mf_checkpoint_info(Handle, out var time, out _));
                return time;
            }
        }

        /// <summary>The bytes that taking or restoring it copies.</summary>
        public long Size
        {
            get
            {
                Status.Check(Native.mf_checkpoint_info(Handle, out _, out var size));
                return (long)size;
            }
        }

        internal CheckpointHandle Handle { get; }

        /// <inheritdoc/>
        public void Dispose() => Handle.Dispose();
    }

    /// <summary>What can be done with a save or a snapshot without a world.</summary>
    public static unsafe class Saves
    {
        /// <summary>Checks a save or a snapshot, and says what it is.</summary>
        public static SaveInfo Info(ReadOnlySpan<byte> save)
        {
            var info = SaveInfo.Sized;
            fixed (byte* bytes = save)
            {
                Status.Check(Native.mf_save_info(bytes, (nuint)save.Length, ref info));
            }

            return info;
        }

        /// <summary>What a world's save has attached under a name. It throws if there is nothing.</summary>
        public static byte[] Attachment(ReadOnlySpan<byte> save, string name)
        {
            using var found = Buffer<byte>.Take();
            fixed (byte* bytes = save)
            {
                while (found.WasShort(Native.mf_save_attachment(bytes, (nuint)save.Length, Native.Text(name), found.Start, found.Capacity, out found.Count))) { }
            }

            return found.Results.ToArray();
        }

        /// <summary>Replaces a file, so that a crash or a full disk leaves either the old contents or the new.</summary>
        public static void WriteFile(string path, ReadOnlySpan<byte> contents)
        {
            fixed (byte* bytes = contents)
            {
                Status.Check(Native.mf_write_file(Native.Text(path), bytes, (nuint)contents.Length));
            }
        }
    }
}
