#nullable enable

using System;
using System.Runtime.InteropServices;

namespace Massforge
{
    /// <summary>Something of the game's that the library calls back.</summary>
    /// <remarks>The library holds it weakly and its world strongly, so a closure that captures its world does not keep that alive.</remarks>
    internal sealed class Callback : IDisposable
    {
        public Callback(ObjectHandle owner, object target) => (Owner, Target, Weak) = (owner, target, GCHandle.Alloc(this, GCHandleType.Weak));

        public ObjectHandle Owner { get; }

        public object Target { get; }

        public GCHandle Weak { get; }

        public IntPtr User => GCHandle.ToIntPtr(Weak);

        public void Dispose() => Owner.Forget(this);
    }

    internal delegate void LentListener(IntPtr world, in GameEvent heard);

    /// <summary>The static methods that the library calls. No exception crosses them.</summary>
    internal static unsafe class Trampolines
    {
        public static readonly MfAreaCallback Area = RunArea;
        public static readonly MfProbeCallback Probe = RunProbe;
        public static readonly MfFunctionCallback Function = RunFunction;
        public static readonly MfActionCallback Action = RunAction;
        public static readonly MfListener Listener = RunListener;
        public static readonly MfObserver Observer = RunObserver;
        public static readonly MfWriter Writer = RunWriter;
        public static readonly MfUseCheck UseCheck = RunUseCheck;
        public static readonly MfRelease Release = RunRelease;

        private static T Target<T>(IntPtr user) => (T)((Callback)GCHandle.FromIntPtr(user).Target!).Target;

        [MonoPInvokeCallback(typeof(MfAreaCallback))]
        private static void RunArea(IntPtr user, IntPtr call, uint area)
        {
            Status.EnterCallback();
            try
            {
                Target<AreaQuery>(user)(new HostCall(call), new AreaId(area));
            }
            catch (Exception exception)
            {
                Status.Defer(exception);
            }
            finally
            {
                Status.LeaveCallback();
            }
        }

        [MonoPInvokeCallback(typeof(MfProbeCallback))]
        private static uint RunProbe(IntPtr user, Entity entity, ulong key)
        {
            Status.EnterCallback();
            try
            {
                return Native.Flag(Target<LivenessProbe>(user)(entity, key));
            }
            catch (Exception exception)
            {
                Status.Defer(exception);
                return Native.Flag(true);
            }
            finally
            {
                Status.LeaveCallback();
            }
        }

        [MonoPInvokeCallback(typeof(MfFunctionCallback))]
        private static long RunFunction(IntPtr user, IntPtr call, Number* arguments, nuint count)
        {
            Status.EnterCallback();
            try
            {
                return Target<HostFunction>(user)(new HostCall(call), new ReadOnlySpan<Number>(arguments, (int)count)).Millionths;
            }
            catch (Exception exception)
            {
                Status.Defer(exception);
                return 0;
            }
            finally
            {
                Status.LeaveCallback();
            }
        }

        [MonoPInvokeCallback(typeof(MfActionCallback))]
        private static void RunAction(IntPtr user, IntPtr call, NamedValue* inputs, nuint count)
        {
            Status.EnterCallback();
            try
            {
                Target<HostAction>(user)(new HostCall(call), new ReadOnlySpan<NamedValue>(inputs, (int)count));
            }
            catch (Exception exception)
            {
                Status.Defer(exception);
            }
            finally
            {
                Status.LeaveCallback();
            }
        }

        [MonoPInvokeCallback(typeof(MfListener))]
        private static void RunListener(IntPtr user, IntPtr world, GameEvent* heard)
        {
            Status.EnterCallback();
            try
            {
                Target<LentListener>(user)(world, *heard);
            }
            catch (Exception exception)
            {
                Status.Defer(exception);
            }
            finally
            {
                Status.LeaveCallback();
            }
        }

        [MonoPInvokeCallback(typeof(MfObserver))]
        private static void RunObserver(IntPtr user, GameEvent* seen)
        {
            Status.EnterCallback();
            try
            {
                Target<EventListener>(user)(*seen);
            }
            catch (Exception exception)
            {
                Status.Defer(exception);
            }
            finally
            {
                Status.LeaveCallback();
            }
        }

        [MonoPInvokeCallback(typeof(MfWriter))]
        private static uint RunWriter(IntPtr user, byte* bytes, nuint length)
        {
            Status.EnterCallback();
            try
            {
                // A world that is being finalized writes the end of its recording, when there is no target any more.
                var writer = (BytesWriter?)(GCHandle.FromIntPtr(user).Target as Callback)?.Target;
                writer?.Invoke(new ReadOnlySpan<byte>(bytes, checked((int)length)));
                return Native.Flag(writer != null);
            }
            catch (Exception exception)
            {
                Status.Defer(exception);
                return Native.Flag(false);
            }
            finally
            {
                Status.LeaveCallback();
            }
        }

        [MonoPInvokeCallback(typeof(MfUseCheck))]
        private static uint RunUseCheck(IntPtr user, IntPtr world, ulong client, MfUse* usage)
        {
            Status.EnterCallback();
            try
            {
                return Native.Flag(Target<Server>(user).Check(world, client, usage));
            }
            catch (Exception exception)
            {
                Status.Defer(exception);
                return Native.Flag(false);
            }
            finally
            {
                Status.LeaveCallback();
            }
        }

        [MonoPInvokeCallback(typeof(MfRelease))]
        private static void RunRelease(IntPtr user)
        {
            Status.EnterCallback();
            try
            {
                // While its world is being finalized there is no target, and the world frees the handle.
                (GCHandle.FromIntPtr(user).Target as Callback)?.Dispose();
            }
            catch (Exception exception)
            {
                Status.Defer(exception);
            }
            finally
            {
                Status.LeaveCallback();
            }
        }
    }
}
