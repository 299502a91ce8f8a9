#nullable enable

using System;

namespace Massforge
{
    /// <summary>All the mutable state of one game.</summary>
    /// <remarks>A call that the game refuses changes nothing, and throws a <see cref="RefusedException"/> unless it is a <c>Try</c> form.</remarks>
    public unsafe partial class World : WorldView
    {
        /// <summary>An empty world at time zero, whose randomness all comes from the seed.</summary>
        public World(Rules rules, ulong seed = 0) : this(Create(rules, seed)) { }

        private protected World(IntPtr pointer) : base(pointer) { }

        /// <summary>While paused, time that the world is given is dropped, and the queues wait.</summary>
        public bool Paused
        {
            get => Clock.Paused;
            set => Status.Check(Native.mf_world_set_paused(Handle, Native.Flag(value)));
        }

        /// <summary>While held, time that the world is given is banked for the first call after the hold.</summary>
        public bool Held
        {
            get => Clock.Held;
            set => Status.Check(Native.mf_world_set_held(Handle, Native.Flag(value)));
        }

        /// <summary>What every later delta is scaled by.</summary>
        public Number Dilation
        {
            get => Clock.Dilation;
            set => Status.Check(Native.mf_world_set_dilation(Handle, value.Millionths));
        }

        /// <summary>Moves time on, stopping at every deadline, so that the result does not depend on the frame rate.</summary>
        public Progress Advance(GameTime delta)
        {
            var progress = Progress.Sized;
            Status.Check(Native.mf_world_advance(Handle, delta.Flicks, ref progress));
            return progress;
        }

        /// <summary>Runs one pass of bounded work. The result depends on the frame rate.</summary>
        public Progress Tick(GameTime delta)
        {
            var progress = Progress.Sized;
            Status.Check(Native.mf_world_tick(Handle, delta.Flicks, ref progress));
            return progress;
        }

        /// <summary>Runs one pass that uses no time, even while paused.</summary>
        public void Flush() => Status.Check(Native.mf_world_flush(Handle));

        /// <summary>Starts the generator again, as a new world's.</summary>
        public void Reseed(ulong seed) => Status.Check(Native.mf_world_reseed(Handle, seed));

        /// <summary>Spawns an entity and applies its template's effects.</summary>
        public Entity Spawn(in Spawn spawn)
        {
            fixed (NamedValue* attributes = spawn.Values.Span)
            {
                Status.Check(Native.mf_world_spawn(Handle, spawn.Raw(attributes), out var entity));
                return entity;
            }
        }

        /// <summary>Fills a span with new entities that are alike, or spawns none.</summary>
        public void Spawn(in Spawn spawn, Span<Entity> entities)
        {
            fixed (NamedValue* attributes = spawn.Values.Span)
            fixed (Entity* spawned = entities)
            {
                Status.Check(Native.mf_world_spawn_batch(Handle, spawn.Raw(attributes), spawned, (nuint)entities.Length));
            }
        }

        /// <summary>Retires an entity and all that it owns, with no gameplay action. It says whether the entity existed.</summary>
        public bool Despawn(Entity entity) => Status.Found(Native.mf_world_despawn(Handle, entity));

        /// <summary>Gives an entity a key, or with zero takes its key away.</summary>
        public void SetKey(Entity entity, ulong key) => Status.Check(Native.mf_entity_set_key(Handle, entity, key));

        /// <summary>Performs an action now, with all its consequences.</summary>
        public Outcome Perform(in GameAction action)
        {
            Status.Check(Perform(action, out var outcome));
            return outcome;
        }

        /// <summary>Performs an action now, unless the game refuses it.</summary>
        public bool TryPerform(in GameAction action) => TryPerform(action, out _, out _);

        /// <summary>Performs an action now, or says why the game refuses it.</summary>
        public bool TryPerform(in GameAction action, out Outcome outcome, out Refusal refusal) =>
            Status.Accepted(Perform(action, out outcome), out refusal);

        /// <summary>Performs an action on each target in turn, whether or not one refuses it. It gives the first refusal.</summary>
        public Refusal PerformOnEach(in GameAction action, ReadOnlySpan<Entity> targets)
        {
            using var pinned = action.Pin();
            fixed (Entity* each = targets)
            {
                return Status.Judge(Native.mf_world_perform_batch(Handle, pinned.Raw, each, (nuint)targets.Length));
            }
        }

        /// <summary>Uses an ability now. An instant one has completed on return.</summary>
        public Lifecycle Use(in AbilityUse use)
        {
            Status.Check(Use(use, out var lifecycle));
            return lifecycle;
        }

        /// <summary>Uses an ability now, unless the game refuses it.</summary>
        public bool TryUse(in AbilityUse use) => TryUse(use, out _, out _);

        /// <summary>Uses an ability now, or says why the game refuses it.</summary>
        public bool TryUse(in AbilityUse use, out Lifecycle lifecycle, out Refusal refusal) =>
            Status.Accepted(Use(use, out lifecycle), out refusal);

        /// <summary>Queues an action for the next pass, where it is judged.</summary>
        public Ticket Queue(in GameAction action)
        {
            using var pinned = action.Pin();
            Status.Check(Native.mf_world_queue(Handle, pinned.Raw, out var ticket));
            return ticket;
        }

        /// <summary>Queues a use for the next pass. Its ticket runs until its cast and channel end.</summary>
        public Ticket Queue(in AbilityUse use)
        {
            fixed (NamedValue* inputs = use.Values.Span)
            {
                Status.Check(Native.mf_world_queue_use(Handle, use.Raw(inputs), out var ticket));
                return ticket;
            }
        }

        /// <summary>Where a request stands. Its ticket goes stale once 65,536 others have finished after it.</summary>
        public TicketStatus StatusOf(Ticket ticket)
        {
            var status = TicketStatus.Sized;
            Status.Check(Native.mf_world_ticket(Handle, ticket, ref status));
            return status;
        }

        /// <summary>Withdraws a request, or cancels the use that it began. It says whether that was still to end.</summary>
        public bool Cancel(Ticket ticket) => Status.Found(Native.mf_world_cancel_ticket(Handle, ticket));

        /// <summary>Cancels a cast or channel, even an uninterruptible one. It says whether that was still running.</summary>
        public bool Cancel(Lifecycle lifecycle) => Status.Found(Native.mf_world_cancel_use(Handle, lifecycle));

        /// <summary>Removes one of an entity's instances, and runs its <c>on_remove</c>. It says whether there was one.</summary>
        public bool RemoveInstance(Entity owner, InstanceHandle instance) =>
            Status.Found(Native.mf_world_remove_instance(Handle, owner, instance));

        /// <summary>Asks now for the members of each of an entity's auras, as their next pulses would.</summary>
        public void RefreshAuras(Entity owner) => Status.Check(Native.mf_world_refresh_auras(Handle, owner));

        /// <summary>The ID of a tag, label, cue, input or area, whether or not the rules mention it.</summary>
        public Id Intern(IdKind kind, string name)
        {
            Status.Check(Native.mf_world_intern(Handle, kind, Native.Text(name), out var id));
            return new Id(id);
        }

        /// <summary>Compiles one action as the rules write theirs, such as <c>{ advance_clock = "turns" }</c>.</summary>
        public CompiledAction CompileAction(string text)
        {
            Status.Check(Native.mf_action_compile(Handle, Native.Text(text), out var action));
            return new CompiledAction(action);
        }

        /// <summary>Compiles a formula once.</summary>
        public Formula CompileFormula(string text)
        {
            Status.Check(Native.mf_formula_compile(Handle, Native.Text(text), out var formula));
            return new Formula(formula);
        }

        /// <summary>Compiles a formula and gives its value now.</summary>
        public Number Evaluate(string formula, Entity actor = default, Entity target = default)
        {
            Status.Check(Native.mf_world_evaluate(Handle, Native.Text(formula), actor, target, out var value));
            return value;
        }

        private static IntPtr Create(Rules rules, ulong seed)
        {
            Status.Check(Native.mf_world_create(rules.Handle, seed, out var world));
            return world;
        }

        private int Perform(in GameAction action, out Outcome outcome)
        {
            using var pinned = action.Pin();
            outcome = Outcome.Sized;
            return Native.mf_world_perform(Handle, pinned.Raw, ref outcome);
        }

        private int Use(in AbilityUse use, out Lifecycle lifecycle)
        {
            fixed (NamedValue* inputs = use.Values.Span)
            {
                return Native.mf_world_use(Handle, use.Raw(inputs), out lifecycle);
            }
        }
    }
}
