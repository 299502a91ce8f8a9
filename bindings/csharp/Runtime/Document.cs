#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Massforge
{
    /// <summary>Rules files that have been parsed, and can be changed and checked before they are compiled.</summary>
    public sealed unsafe class Document : IDisposable
    {
        private readonly DocumentHandle _handle;

        private Document(IntPtr pointer) => _handle = new DocumentHandle(pointer);

        /// <summary>Parses a rules file and those that it includes.</summary>
        public static Document Load(string path)
        {
            Native.CheckVersion();
            Status.Check(Native.mf_document_load(Native.Text(path), out var document));
            return new Document(document);
        }

        /// <summary>Parses files that the game has read itself, by their paths with <c>/</c>.</summary>
        public static Document FromSources(string main, IReadOnlyDictionary<string, byte[]> files)
        {
            Native.CheckVersion();
            using var sources = Sources.OfRules(main, files);
            Status.Check(Native.mf_document_from_sources(sources.Start, sources.Count, out var document));
            return new Document(document);
        }

        /// <summary>Sets the value that the keys lead to, to one TOML value. In a list, the key is a number from 0.</summary>
        public void Set(string[] keys, string toml)
        {
            var copies = Array.ConvertAll(Array.ConvertAll(keys, Native.Text), Marshal.StringToCoTaskMemUTF8);
            try
            {
                fixed (IntPtr* start = copies)
                {
                    Status.Check(Native.mf_document_set(_handle, start, (nuint)copies.Length, Native.Text(toml)));
                }
            }
            finally
            {
                Array.ForEach(copies, Marshal.FreeCoTaskMem);
            }
        }

        /// <summary>The names of the files that were read, the main one first.</summary>
        public string[] Files()
        {
            using var text = Buffer<byte>.Take();
            while (text.WasShort(Native.mf_document_files(_handle, text.Start, text.Capacity, out text.Count))) { }
            return text.ToText().Split('\n');
        }

        /// <summary>Its errors, or if it has none its warnings, as a JSON array, each with its file, line and column.</summary>
        public string Check()
        {
            using var text = Buffer<byte>.Take();
            while (text.WasShort(Native.mf_document_check(_handle, text.Start, text.Capacity, out text.Count))) { }
            return text.ToText();
        }

        /// <summary>Compiles it as it is now.</summary>
        public Rules Compile()
        {
            Status.Check(Native.mf_document_compile(_handle, out var rules));
            return new Rules(rules);
        }

        /// <inheritdoc/>
        public void Dispose() => _handle.Dispose();
    }
}
