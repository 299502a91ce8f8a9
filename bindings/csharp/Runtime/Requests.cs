#nullable enable

using System;

namespace Massforge
{
    /// <summary>One entity's use of an ability, such as <c>new AbilityUse(bolt, mage).On(orc)</c>.</summary>
    public unsafe struct AbilityUse
    {
        private MfUse _raw;

        /// <summary>A use with no target.</summary>
        public AbilityUse(AbilityId ability, Entity caster)
            : this() => _raw = new MfUse { Size = (uint)sizeof(MfUse), Ability = ability.Bits, Caster = caster };

        internal AbilityUse(in MfUse raw) : this() => _raw = raw;

        /// <summary>The ability.</summary>
        public readonly AbilityId Ability => new AbilityId(_raw.Ability);

        /// <summary>Who uses it.</summary>
        public readonly Entity Caster => _raw.Caster;

        /// <summary>Whom it is aimed at, if anybody.</summary>
        public readonly Entity Target => _raw.Target;

        internal ReadOnlyMemory<NamedValue> Values { get; private set; }

        /// <summary>Aims it at this entity.</summary>
        public readonly AbilityUse On(Entity target)
        {
            var changed = this;
            changed._raw.Target = target;
            return changed;
        }

        /// <summary>Aims it at a place, which its cast and channel keep.</summary>
        public readonly AbilityUse At(Point place)
        {
            var changed = this;
            (changed._raw.Place, changed._raw.HasPlace) = (place, 1);
            return changed;
        }

        /// <summary>Its inputs. They are read when it is used, so one array can serve every frame.</summary>
        public readonly AbilityUse Inputs(ReadOnlyMemory<NamedValue> inputs)
        {
            var changed = this;
            changed.Values = inputs;
            return changed;
        }

        /// <summary>As the library takes it, for as long as <see cref="Values"/> is fixed at <paramref name="inputs"/>.</summary>
        internal readonly MfUse Raw(NamedValue* inputs)
        {
            var raw = _raw;
            raw.Inputs = inputs;
            raw.InputCount = (nuint)Values.Length;
            return raw;
        }
    }

    /// <summary>A template, and what a new entity has differently. A <see cref="TemplateId"/> converts to it.</summary>
    public unsafe struct Spawn
    {
        private MfSpawn _raw;

        /// <summary>The template as it is.</summary>
        public Spawn(TemplateId template)
            : this() => _raw = new MfSpawn { Size = (uint)sizeof(MfSpawn), TemplateId = template.Bits };

        internal ReadOnlyMemory<NamedValue> Values { get; private set; }

        /// <summary>The template as it is.</summary>
        public static implicit operator Spawn(TemplateId template) => new Spawn(template);

        /// <summary>Gives it the game's own name for it, which is saved. Zero is none.</summary>
        public readonly Spawn Key(ulong key)
        {
            var changed = this;
            changed._raw.Key = key;
            return changed;
        }

        /// <summary>Gives it a stable identity, such as a player's, that effects remember their source by.</summary>
        public readonly Spawn SourceId(ulong id)
        {
            var changed = this;
            changed._raw.SourceId = id;
            return changed;
        }

        /// <summary>The same from a name, which gives one identity on every machine and in every release.</summary>
        public readonly Spawn SourceId(string name)
        {
            Status.Check(Native.mf_source_id_named(Native.Text(name), out var id));
            return SourceId(id);
        }

        /// <summary>The base values that it starts with.</summary>
        public readonly Spawn With(ReadOnlyMemory<NamedValue> attributes)
        {
            var changed = this;
            changed.Values = attributes;
            return changed;
        }

        /// <summary>As the library takes it, for as long as <see cref="Values"/> is fixed at <paramref name="attributes"/>.</summary>
        internal readonly MfSpawn Raw(NamedValue* attributes)
        {
            var raw = _raw;
            raw.Attributes = attributes;
            raw.AttributeCount = (nuint)Values.Length;
            return raw;
        }
    }
}
