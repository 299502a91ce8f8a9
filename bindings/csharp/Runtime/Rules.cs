#nullable enable

using System;
using System.Collections.Generic;

namespace Massforge
{
    /// <summary>Compiled rules. They never change, so any number of worlds and threads can share them.</summary>
    public sealed unsafe partial class Rules : IDisposable
    {
        internal Rules(IntPtr pointer) => Handle = new RulesHandle(pointer);

        /// <summary>Their schema and limits.</summary>
        public RulesInfo Info
        {
            get
            {
                var info = RulesInfo.Sized;
                Status.Check(Native.mf_rules_info(Handle, ref info));
                return info;
            }
        }

        internal RulesHandle Handle { get; }

        /// <summary>Loads a rules file and those that it includes. An exception lists every mistake, with its line.</summary>
        public static Rules Load(string path)
        {
            Native.CheckVersion();
            Status.Check(Native.mf_rules_load(Native.Text(path), out var rules));
            return new Rules(rules);
        }

        /// <summary>Compiles TOML text that includes no other file.</summary>
        public static Rules Parse(string toml)
        {
            Native.CheckVersion();
            Status.Check(Native.mf_rules_parse(Native.Text(toml), out var rules));
            return new Rules(rules);
        }

        /// <summary>Compiles files that the game has read itself, by their paths with <c>/</c>.</summary>
        public static Rules FromSources(string main, IReadOnlyDictionary<string, byte[]> files)
        {
            Native.CheckVersion();
            using var sources = Sources.OfRules(main, files);
            Status.Check(Native.mf_rules_from_sources(sources.Start, sources.Count, out var rules));
            return new Rules(rules);
        }

        /// <summary>The ID of a definition, or of a name that the rules mention.</summary>
        public Id Find(IdKind kind, string name)
        {
            Status.Check(Native.mf_rules_find(Handle, kind, Native.Text(name), out var id));
            return new Id(id);
        }

        /// <summary>Every definition of a kind.</summary>
        public Id[] List(IdKind kind)
        {
            using var ids = Buffer<Id>.Take();
            while (ids.WasShort(Native.mf_rules_list(Handle, kind, ids.Start, ids.Capacity, out ids.Count))) { }
            return ids.Results.ToArray();
        }

        /// <summary>The name of a definition.</summary>
        public string NameOf(Id id)
        {
            using var text = Buffer<byte>.Take();
            while (text.WasShort(Native.mf_rules_name(Handle, id.Bits, text.Start, text.Capacity, out text.Count))) { }
            return text.ToText();
        }

        /// <summary>One key of a definition's <c>meta</c>, or all of it. A string comes as it is, and any other value as JSON.</summary>
        public string Meta(Id id, string? key = null)
        {
            using var text = Buffer<byte>.Take();
            while (text.WasShort(Native.mf_rules_meta(Handle, id.Bits, key, text.Start, text.Capacity, out text.Count))) { }
            return text.ToText();
        }

        /// <summary>What the rules say of an attribute, an effect or an ability.</summary>
        public Definition DefinitionOf(Id id)
        {
            var definition = Definition.Sized;
            Status.Check(Native.mf_rules_definition(Handle, id.Bits, ref definition));
            return definition;
        }

        /// <summary>Frees the rules. Worlds keep what they need of them.</summary>
        public void Dispose() => Handle.Dispose();
    }
}
