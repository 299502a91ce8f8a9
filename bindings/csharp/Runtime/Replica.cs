#nullable enable

using System;

namespace Massforge
{
    /// <summary>A client's copy of the entities that it sees, with handles of its own and the server's keys. Make one for each connection.</summary>
    /// <remarks>It buffers every kind of event, so drain them each frame.</remarks>
    public sealed unsafe class Replica : WorldView
    {
        private readonly byte[] _packet = new byte[Native.MF_CLIENT_PACKET_SIZE];

        /// <summary>One that has heard nothing yet. Its rules must be the same as the server's.</summary>
        public Replica(Rules rules) : base(Create(rules)) { }

        /// <summary>What the server's clock reads now, as estimated.</summary>
        public GameTime ServerTime
        {
            get
            {
                Status.Check(Native.mf_replica_timing(Handle, out var time, out _));
                return time;
            }
        }

        /// <summary>The mean real time there and back, once the server has answered.</summary>
        public GameTime? RoundTrip
        {
            get
            {
                Status.Check(Native.mf_replica_timing(Handle, out _, out var time));
                return time == GameTime.Never ? (GameTime?)null : time;
            }
        }

        /// <summary>Takes in a packet of the server, or says why it is refused, which changes nothing.</summary>
        public Refusal Receive(ReadOnlySpan<byte> packet)
        {
            fixed (byte* bytes = packet)
            {
                return Status.Judge(Native.mf_replica_receive(Handle, bytes, (nuint)packet.Length));
            }
        }

        /// <summary>Moves time on. Call it once a frame, with the real time since the last call.</summary>
        public void Advance(GameTime elapsed) => Status.Check(Native.mf_replica_advance(Handle, elapsed.Flicks));

        /// <summary>Makes the next packet for the server, which is good until this is called again. Send one each frame, unreliably.</summary>
        public ReadOnlySpan<byte> Send()
        {
            fixed (byte* bytes = _packet)
            {
                Status.Check(Native.mf_replica_send(Handle, bytes, (nuint)_packet.Length, out var length));
                return _packet.AsSpan(0, (int)length);
            }
        }

        /// <summary>Asks the server for a use by an entity that this client owns, and predicts it at once, unless the server would refuse it.</summary>
        public bool TryUse(AbilityId ability, Entity caster, Entity target = default) => TryUse(ability, caster, target, out _, out _);

        /// <summary>The same, with the number that its answer will have, or why it is refused.</summary>
        public bool TryUse(AbilityId ability, Entity caster, Entity target, out ulong request, out Refusal refusal) =>
            Status.Accepted(Native.mf_replica_use(Handle, ability.Bits, caster, target, out request), out refusal);

        /// <summary>Asks the server to cancel the caster's cast or channel, and shows that at once, or says why it is refused.</summary>
        public bool TryCancel(Entity caster, out ulong request, out Refusal refusal) =>
            Status.Accepted(Native.mf_replica_cancel(Handle, caster, out request), out refusal);

        /// <summary>Whether this client owns an entity.</summary>
        public bool Owns(Entity entity)
        {
            Status.Check(Native.mf_replica_owns(Handle, entity, out var owns));
            return owns != 0;
        }

        /// <summary>The narrowest circle around an entity that this client is in. An attribute that is kept to a narrower one reads as its default.</summary>
        public Visibility Audience(Entity entity)
        {
            Status.Check(Native.mf_replica_audience(Handle, entity, out var audience));
            return audience;
        }

        /// <summary>The entity with a <see cref="WorldView.NetId"/>, or the default if that is not in sight.</summary>
        public Entity EntityWithNetId(ulong id)
        {
            Status.Check(Native.mf_replica_entity(Handle, id, out var entity));
            return entity;
        }

        /// <summary>Gives the rules that the server has reloaded, or is about to. They count from the first packet that was made for them.</summary>
        public void ReloadRules(Rules rules) => Status.Check(Native.mf_replica_reload_rules(Handle, rules.Handle));

        private static IntPtr Create(Rules rules)
        {
            Status.Check(Native.mf_replica_create(rules.Handle, out var world));
            return world;
        }
    }
}
