#nullable enable

using System.Collections.Generic;

namespace Massforge
{
    public unsafe partial class World
    {
        /// <summary>For a game with no projectiles of its own: whether new payloads land on their targets after their <c>flight</c>.</summary>
        public bool AutoLanding
        {
            get
            {
                Status.Check(Native.mf_world_auto_landing(Handle, out var lands));
                return lands != 0;
            }

            set => Status.Check(Native.mf_world_set_auto_landing(Handle, Native.Flag(value)));
        }

        /// <summary>Applies a payload's effect, with the source as it was at the launch. It needs no target to hit the ground, and stays until it is released.</summary>
        public Outcome Deliver(Payload payload, Entity target = default, Point? place = null)
        {
            Status.Check(Deliver(payload, target, place, out var outcome));
            return outcome;
        }

        /// <summary>Delivers a payload, unless the game refuses it.</summary>
        public bool TryDeliver(Payload payload, Entity target = default, Point? place = null) =>
            TryDeliver(payload, target, place, out _, out _);

        /// <summary>Delivers a payload, or says why the game refuses it.</summary>
        public bool TryDeliver(Payload payload, Entity target, Point? place, out Outcome outcome, out Refusal refusal) =>
            Status.Accepted(Deliver(payload, target, place, out outcome), out refusal);

        /// <summary>Ends a payload whose projectile is gone. It says whether that was still on its way.</summary>
        public bool Release(Payload payload) => Status.Found(Native.mf_world_release(Handle, payload));

        /// <summary>A payload, unless it has ended.</summary>
        public bool TryGetPayload(Payload payload, out PayloadStatus status)
        {
            status = PayloadStatus.Sized;
            return Status.Found(Native.mf_world_payload(Handle, payload, ref status));
        }

        /// <summary>The inputs that a payload gives its effect.</summary>
        public void GetInputs(Payload payload, List<NamedValue> results)
        {
            using var found = Buffer<NamedValue>.Take();
            while (found.WasShort(Native.mf_world_payload_inputs(Handle, payload, found.Start, found.Capacity, out found.Count))) { }
            found.CopyTo(results);
        }

        /// <summary>Every payload that is on its way, oldest first. It suits a load and not a frame.</summary>
        public void GetPayloads(List<Payload> results)
        {
            using var found = Buffer<Payload>.Take();
            while (found.WasShort(Native.mf_world_payloads(Handle, found.Start, found.Capacity, out found.Count))) { }
            found.CopyTo(results);
        }

        /// <summary>The payload with a <see cref="Payload.Number"/>, or the default if that has ended.</summary>
        public Payload PayloadNumbered(ulong number)
        {
            Status.Check(Native.mf_world_payload_numbered(Handle, number, out var payload));
            return payload;
        }

        /// <summary>After a load, the new handle for a payload of the world that was saved.</summary>
        public Payload Loaded(Payload saved)
        {
            Status.Check(Native.mf_world_loaded_payload(Handle, saved, out var now));
            return now;
        }

        private int Deliver(Payload payload, Entity target, Point? place, out Outcome outcome)
        {
            var point = place.GetValueOrDefault();
            outcome = Outcome.Sized;
            return Native.mf_world_deliver(Handle, payload, target, place.HasValue ? &point : null, ref outcome);
        }
    }
}
