#nullable enable

using System;
using System.Collections.Generic;

namespace Massforge
{
    public abstract partial class WorldView
    {
        private readonly Dictionary<string, Callback?> _slots = new Dictionary<string, Callback?>();

        /// <summary>Supplies a formula function that the rules declare under <c>[host]</c>.</summary>
        public void DefineFunction(string name, HostFunction function) => Replace(
            $"function {name}",
            function ?? throw new ArgumentNullException(nameof(function)),
            user => Native.mf_world_define_function(Handle, Native.Text(name), Trampolines.Function, user));

        /// <summary>Gives the library a callback, or none, in place of the one that it had in that slot.</summary>
        private protected void Replace(string slot, object? target, Func<IntPtr, int> install)
        {
            var unused = target == null ? null : OwnHandle.Keep(target);
            try
            {
                Status.Check(install(unused?.User ?? IntPtr.Zero));
                _slots.TryGetValue(slot, out var former);
                (_slots[slot], unused) = (unused, former);
            }
            finally
            {
                unused?.Dispose();
            }
        }
    }

    public partial class World
    {
        private readonly WorldHandle _lent = new WorldHandle(IntPtr.Zero, owns: false);
        private int _borrowingThread;

        /// <summary>The world's own handle, or for the thread of a callback that has it on loan, that one.</summary>
        internal override WorldHandle Handle =>
            _borrowingThread != 0 && _borrowingThread == Environment.CurrentManagedThreadId ? _lent : OwnHandle;

        /// <summary>Answers <c>on = "area:NAME"</c>. With null, areas are empty and raise a warning.</summary>
        public void SetAreas(AreaQuery? query) =>
            Replace("areas", query, user => Native.mf_world_set_areas(Handle, query == null ? null : Trampolines.Area, user));

        /// <summary>For a game that destroys entities without telling the world. It is asked about the owner of every instance, every frame.</summary>
        public void SetLivenessProbe(LivenessProbe? probe) =>
            Replace("probe", probe, user => Native.mf_world_set_liveness_probe(Handle, probe == null ? null : Trampolines.Probe, user));

        /// <summary>Supplies an action that the rules declare under <c>[host]</c> and run with <c>call</c>.</summary>
        public void DefineAction(string name, HostAction action) => Replace(
            $"action {name}",
            action ?? throw new ArgumentNullException(nameof(action)),
            user => Native.mf_world_define_action(Handle, Native.Text(name), Trampolines.Action, user));

        /// <summary>Sets the one listener, or with null removes it. It hears events between causes, and may use this world.</summary>
        /// <remarks>It cannot save, load or roll back. In a crowd, draining is faster.</remarks>
        public void SetListener(EventKinds kinds, EventListener? listener) => Replace(
            "listener",
            listener == null ? null : new LentListener((IntPtr lent, in GameEvent heard) => Hear(lent, listener, heard)),
            user => Native.mf_world_set_listener(Handle, kinds, listener == null ? null : Trampolines.Listener, user));

        /// <summary>Shows the remaining events of one cast or channel to an observer, which cannot use the world. It says whether the use was running.</summary>
        public bool Observe(Lifecycle lifecycle, EventListener observer)
        {
            var callback = OwnHandle.Keep(observer ?? throw new ArgumentNullException(nameof(observer)));
            return Status.Found(Native.mf_world_observe(Handle, lifecycle, Trampolines.Observer, Trampolines.Release, callback.User));
        }

        /// <summary>Has this thread's calls go through a pointer that a callback was lent, until the loan is disposed.</summary>
        internal Loan Borrow(IntPtr lent) => new Loan(this, lent);

        private void Hear(IntPtr lent, EventListener listener, in GameEvent heard)
        {
            using var loan = Borrow(lent);
            listener(heard);
        }

        internal readonly struct Loan : IDisposable
        {
            private readonly World _world;
            private readonly IntPtr _outer;

            public Loan(World world, IntPtr lent)
            {
                (_world, _outer) = (world, world._lent.DangerousGetHandle());
                world._lent.Borrow(lent);
                world._borrowingThread = Environment.CurrentManagedThreadId;
            }

            public void Dispose()
            {
                _world._lent.Borrow(_outer);
                _world._borrowingThread = _outer == IntPtr.Zero ? 0 : _world._borrowingThread;
            }
        }
    }
}
