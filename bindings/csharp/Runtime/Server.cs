#nullable enable

using System;
using System.Buffers;
using System.Collections.Generic;

namespace Massforge
{
    /// <summary>Says whether a client may make a use that it has the right to. It may ask the world, and give the use its inputs and place.</summary>
    public delegate bool UseCheck(ulong client, ref AbilityUse use);

    /// <summary>Sends a world's changes to its clients, and carries out their requests, as bytes for any transport.</summary>
    /// <remarks>The game chooses the numbers of clients and teams. Zero is none.</remarks>
    public sealed unsafe class Server : IDisposable
    {
        private readonly World _world;
        private readonly Callback _self;
        private MemoryHandle _inputs;

        /// <summary>The one server of a world, with no clients.</summary>
        /// <param name="world">The world, which the game goes on advancing itself.</param>
        /// <param name="requestsPerSecond">How many requests a client may make in a second, and at once: 30 by default.</param>
        /// <param name="patience">How long a request that is a little early may wait: 250 ms by default.</param>
        /// <param name="withheld">The kinds of event that clients are not sent.</param>
        public Server(World world, uint? requestsPerSecond = null, GameTime? patience = null, EventKinds withheld = EventKinds.None)
        {
            _world = world ?? throw new ArgumentNullException(nameof(world));
            var options = new MfServerOptions
            {
                Size = (uint)sizeof(MfServerOptions),
                RequestsPerSecond = requestsPerSecond != 0 ? requestsPerSecond ?? 0 : throw new ArgumentOutOfRangeException(nameof(requestsPerSecond)),
                Patience = patience?.Flicks == 0 ? GameTime.Never.Flicks : patience?.Flicks ?? 0,
                WithheldEvents = withheld,
            };
            Status.Check(Native.mf_server_create(options, out var server));
            Handle = new ServerHandle(server);
            _self = Handle.Keep(this);
        }

        /// <summary>The place for a check of range or line of sight. With none, every use is allowed with its default inputs.</summary>
        public UseCheck? UseCheck { get; set; }

        private ServerHandle Handle { get; }

        /// <summary>Adds a client, which sees nothing yet. Its other end must be a new <see cref="Replica"/>.</summary>
        public void Connect(ulong client) => Status.Check(Native.mf_server_connect(Handle, client));

        /// <summary>Forgets a client and its waiting requests. Its entities stay in the world, with no owner.</summary>
        public void Disconnect(ulong client) => Status.Check(Native.mf_server_disconnect(Handle, _world.Handle, client));

        /// <summary>The clients, in the order in which they connected.</summary>
        public void GetClients(List<ulong> results)
        {
            using var found = Buffer<ulong>.Take();
            while (found.WasShort(Native.mf_server_clients(Handle, found.Start, found.Capacity, out found.Count))) { }
            found.CopyTo(results);
        }

        /// <summary>Sets the entities that a client sees, besides those that it owns.</summary>
        public void SetInterest(ulong client, ReadOnlySpan<Entity> entities)
        {
            fixed (Entity* seen = entities)
            {
                Status.Check(Native.mf_server_set_interest(Handle, _world.Handle, client, seen, (nuint)entities.Length));
            }
        }

        /// <summary>When a packet cannot hold all changes, they go in the order of their weight times their wait. It is 1 at first.</summary>
        public void SetPriority(ulong client, Entity entity, ushort weight) =>
            Status.Check(Native.mf_server_set_priority(Handle, client, entity, weight));

        /// <summary>Gives an entity to a client, or with zero to nobody. Its owner always sees it, and may ask it to use abilities.</summary>
        public void SetOwner(Entity entity, ulong client) =>
            Status.Check(Native.mf_server_set_owner(Handle, _world.Handle, entity, client));

        /// <summary>The client that owns an entity, or zero.</summary>
        public ulong OwnerOf(Entity entity)
        {
            Status.Check(Native.mf_server_owner(Handle, entity, out var owner));
            return owner;
        }

        /// <summary>Puts a client in a team, or with zero in none. The entities that it owns go with it.</summary>
        public void SetTeam(ulong client, uint team) =>
            Status.Check(Native.mf_server_set_client_team(Handle, _world.Handle, client, team));

        /// <summary>Puts an entity in a team, whoever owns it. With zero it is in its owner's, as at first.</summary>
        public void SetTeam(Entity entity, uint team) =>
            Status.Check(Native.mf_server_set_entity_team(Handle, _world.Handle, entity, team));

        /// <summary>Whether a client has acknowledged an entity's latest state.</summary>
        public bool IsAcknowledged(ulong client, Entity entity)
        {
            Status.Check(Native.mf_server_is_acknowledged(Handle, client, entity, out var acknowledged));
            return acknowledged != 0;
        }

        /// <summary>Takes in a client's packet, or says why it is refused, which changes nothing.</summary>
        public Refusal Receive(ulong client, ReadOnlySpan<byte> packet)
        {
            fixed (byte* bytes = packet)
            {
                return Status.Judge(Native.mf_server_receive(Handle, client, bytes, (nuint)packet.Length));
            }
        }

        /// <summary>Carries out the clients' requests. Call it once a frame, after the world has advanced, with the real time since the last call.</summary>
        public void Update(GameTime elapsed)
        {
            var status = Native.mf_server_update(Handle, _world.Handle, elapsed.Flicks, UseCheck == null ? null : Trampolines.UseCheck, _self.User);
            _inputs.Dispose();
            Status.Check(status);
        }

        /// <summary>Makes a client's next packet in the buffer, whose length is its budget. Send one about 20 times a second, unreliably.</summary>
        public ReadOnlySpan<byte> Send(ulong client, Span<byte> buffer)
        {
            fixed (byte* bytes = buffer)
            {
                Status.Check(Native.mf_server_send(Handle, _world.Handle, client, bytes, (nuint)buffer.Length, out var length));
                return buffer.Slice(0, (int)length);
            }
        }

        /// <inheritdoc/>
        public void Dispose() => Handle.Dispose();

        internal bool Check(IntPtr lent, ulong client, MfUse* usage)
        {
            using var loan = _world.Borrow(lent);
            var use = new AbilityUse(*usage);
            var allowed = UseCheck?.Invoke(client, ref use) ?? true;

            // The library reads the inputs after this has returned.
            _inputs.Dispose();
            _inputs = use.Values.Pin();
            *usage = use.Raw((NamedValue*)_inputs.Pointer);
            return allowed;
        }
    }
}
