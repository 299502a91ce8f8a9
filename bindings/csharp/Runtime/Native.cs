#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Massforge
{
    internal static unsafe partial class Native
    {
#if (UNITY_IOS || UNITY_TVOS || UNITY_VISIONOS) && !UNITY_EDITOR || MASSFORGE_STATIC
        private const string Library = "__Internal";
#else
        private const string Library = "massforge_ffi";
#endif

        /// <summary>Refuses a library that is older than this binding, before a call can miss its function.</summary>
        public static void CheckVersion() => Status.Check(mf_abi_check(MF_ABI_VERSION));

        public static uint Flag(bool value) => value ? 1u : 0u;

        /// <summary>C would take a NUL for the end of the text, and drop the rest without a word.</summary>
        public static string Text(string text)
        {
            _ = text ?? throw new ArgumentNullException(nameof(text));
            return text.IndexOf('\0') < 0 ? text : throw new ArgumentException("the text has a NUL character in it", nameof(text));
        }
    }

    /// <summary>One of the library's objects, which is not freed while a call is using it.</summary>
    internal abstract class ObjectHandle : SafeHandle
    {
        // They are held here, since a call keeps its handle alive and may not keep its world.
        private readonly HashSet<Callback> _callbacks = new HashSet<Callback>();

        protected ObjectHandle(IntPtr pointer, bool owns) : base(IntPtr.Zero, owns) => SetHandle(pointer);

        public override bool IsInvalid => handle == IntPtr.Zero;

        /// <summary>Keeps something that the object will call back, until that is disposed or the object is freed.</summary>
        public Callback Keep(object target)
        {
            var callback = new Callback(this, target);
            lock (_callbacks)
            {
                _callbacks.Add(callback);
            }

            return callback;
        }

        public void Forget(Callback callback)
        {
            lock (_callbacks)
            {
                if (_callbacks.Remove(callback))
                {
                    callback.Weak.Free();
                }
            }
        }

        /// <summary>Points a handle that owns nothing at an object that is on loan.</summary>
        public void Borrow(IntPtr pointer) => SetHandle(pointer);

        protected abstract int Destroy(IntPtr pointer);

        protected sealed override bool ReleaseHandle()
        {
            if (Destroy(handle) != Status.Ok)
            {
                return false;
            }

            new List<Callback>(_callbacks).ForEach(Forget);
            return true;
        }
    }

    /// <summary>Unity's compilers know this attribute by its name, and make such methods callable from C ahead of time.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) => Type = type;

        public Type Type { get; }
    }
}
