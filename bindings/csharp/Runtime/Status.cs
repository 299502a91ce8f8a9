#nullable enable

using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;

namespace Massforge
{
    /// <summary>A call that failed. Its message is the engine's own.</summary>
    public class MassforgeException : Exception
    {
        internal MassforgeException(ErrorCode code, string message) : base(message) => Code = code;

        /// <summary>What went wrong. It is none for a <see cref="RefusedException"/>.</summary>
        public ErrorCode Code { get; }
    }

    /// <summary>The game said no, and nothing has changed. Where that is everyday, use the method's <c>Try</c> form.</summary>
    public sealed class RefusedException : MassforgeException
    {
        internal RefusedException(Refusal refusal, string message) : base(ErrorCode.None, message) => Refusal = refusal;

        /// <summary>Why.</summary>
        public Refusal Refusal { get; }
    }

    /// <summary>Turns statuses into exceptions, and carries a callback's exception around the native frames.</summary>
    internal static class Status
    {
        public const int Ok = 0;

        [ThreadStatic]
        private static ExceptionDispatchInfo? _thrownByCallback;

        [ThreadStatic]
        private static int _callbackDepth;

        public static void Check(int status)
        {
            if (Judge(status) != Refusal.None)
            {
                throw new RefusedException((Refusal)status, LastMessage());
            }
        }

        /// <summary>Throws for a failure, and gives a refusal.</summary>
        public static Refusal Judge(int status)
        {
            if (_thrownByCallback is { } thrown && _callbackDepth == 0)
            {
                _thrownByCallback = null;
                thrown.Throw();
            }

            return status < Ok ? throw new MassforgeException((ErrorCode)status, LastMessage()) : (Refusal)status;
        }

        public static bool Accepted(int status, out Refusal refusal) => (refusal = Judge(status)) == Refusal.None;

        /// <summary>False for a handle that is stale or has ended. Any other refusal throws.</summary>
        public static bool Found(int status)
        {
            var isGone = Judge(status) == Refusal.Stale;
            Check(isGone ? Ok : status);
            return !isGone;
        }

        public static void EnterCallback() => _callbackDepth++;

        public static void LeaveCallback() => _callbackDepth--;

        /// <summary>Keeps a callback's exception for the end of the outermost call. Of several, the first is kept.</summary>
        public static void Defer(Exception exception) => _thrownByCallback ??= ExceptionDispatchInfo.Capture(exception);

        private static string LastMessage() => Marshal.PtrToStringUTF8(Native.mf_last_error()) ?? "";
    }
}
