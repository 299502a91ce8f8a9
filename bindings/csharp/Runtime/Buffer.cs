#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Massforge
{
    /// <summary>Room for a call's results. Each thread keeps one for each type, so that a steady frame makes no garbage.</summary>
    internal sealed unsafe class Buffer<T> : IDisposable
        where T : unmanaged
    {
        public static readonly nuint ElementSize = (nuint)sizeof(T);

        private const int FirstCapacity = 64;
        private const long MostKeptBytes = 16 << 20;

        [ThreadStatic]
        private static Buffer<T>? _spare;

        /// <summary>Where a call says how many results it has.</summary>
        public nuint Count;

        private T[] _items = new T[FirstCapacity];
        private GCHandle _pin;

        public T* Start => (T*)_pin.AddrOfPinnedObject();

        public nuint Capacity => (nuint)_items.Length;

        public ReadOnlySpan<T> Results => _items.AsSpan(0, (int)Count);

        /// <summary>A callback may want one while its caller's is in use, so it is taken, and given back when disposed.</summary>
        public static Buffer<T> Take()
        {
            var buffer = _spare ?? new Buffer<T>();
            _spare = null;
            buffer._pin = GCHandle.Alloc(buffer._items, GCHandleType.Pinned);
            return buffer;
        }

        /// <summary>Checks a call's status. If the results did not fit, it makes room, and the call must be repeated.</summary>
        public bool WasShort(int status)
        {
            if (status != (int)ErrorCode.ShortBuffer)
            {
                Status.Check(status);
                return false;
            }

            _items = new T[checked((int)(Count + (Count / 8)))];
            _pin.Free();
            _pin = GCHandle.Alloc(_items, GCHandleType.Pinned);
            return true;
        }

        public void CopyTo(List<T> results)
        {
            results.Clear();
            foreach (var result in Results)
            {
                results.Add(result);
            }
        }

        /// <summary>The results as a string, whose count includes its NUL.</summary>
        public string ToText() => Encoding.UTF8.GetString((byte*)Start, (int)Count - 1);

        public void Dispose()
        {
            _pin.Free();
            _spare = (long)_items.Length * sizeof(T) <= MostKeptBytes ? this : _spare;
        }
    }

    /// <summary>Named bytes, copied to where the library can read them.</summary>
    internal sealed unsafe class Sources : IDisposable
    {
        private readonly List<GCHandle> _pins = new List<GCHandle>();

        public Sources(IEnumerable<KeyValuePair<string, byte[]>> files)
        {
            var named = new List<KeyValuePair<string, byte[]>>(files);
            var names = named.ConvertAll(file => Encoding.UTF8.GetBytes(Native.Text(file.Key) + "\0"));
            var contents = named.ConvertAll(file => file.Value ?? throw new ArgumentException($"`{file.Key}` is null", nameof(files)));
            var sources = new MfSource[named.Count];
            for (var i = 0; i < sources.Length; i++)
            {
                sources[i] = new MfSource { Name = Pin(names[i]), Bytes = (byte*)Pin(contents[i]), Length = (nuint)contents[i].Length };
            }

            Start = (MfSource*)Pin(sources);
            Count = (nuint)sources.Length;
        }

        public MfSource* Start { get; }

        public nuint Count { get; }

        /// <summary>The library takes the first file for the main one.</summary>
        public static Sources OfRules(string main, IReadOnlyDictionary<string, byte[]> files)
        {
            var ordered = new List<KeyValuePair<string, byte[]>>(files);
            var first = ordered.FindIndex(file => file.Key == main);
            _ = first >= 0 ? first : throw new ArgumentException($"`{main}` is not among the files", nameof(main));
            (ordered[0], ordered[first]) = (ordered[first], ordered[0]);
            return new Sources(ordered);
        }

        public void Dispose() => _pins.ForEach(pin => pin.Free());

        private IntPtr Pin(Array array)
        {
            var pin = GCHandle.Alloc(array, GCHandleType.Pinned);
            _pins.Add(pin);
            return pin.AddrOfPinnedObject();
        }
    }
}
