#nullable enable

using System;
using System.Buffers;

namespace Massforge
{
    /// <summary>Something to do to an entity, such as <c>GameAction.Damage(30).On(orc).By(mage)</c>.</summary>
    /// <remarks>Each option gives a changed copy. An option that the verb does not take is refused as <see cref="Refusal.BadOption"/>.</remarks>
    public unsafe struct GameAction
    {
        private MfAction _raw;
        private ReadOnlyMemory<LabelId> _labels;
        private ReadOnlyMemory<NamedValue> _inputs;
        private ReadOnlyMemory<NamedValue> _shape;
        private CompiledAction? _compiled;
        private GameAction[]? _parts;

        private GameAction(Verb verb, Id subject = default, Number amount = default)
            : this() => _raw = new MfAction { Size = (uint)sizeof(MfAction), Verb = verb, Subject = subject.Bits, Amount = amount.Millionths };

        /// <summary>Adds to an attribute's base.</summary>
        public static GameAction Add(AttributeId attribute, Number amount) => new GameAction(Verb.Add, attribute, amount);

        /// <summary>Sets an attribute's base.</summary>
        public static GameAction Set(AttributeId attribute, Number value) => new GameAction(Verb.Set, attribute, value);

        /// <summary>Multiplies an attribute's base.</summary>
        public static GameAction Scale(AttributeId attribute, Number factor) => new GameAction(Verb.Scale, attribute, factor);

        /// <summary>Deals damage, of a kind if one is given.</summary>
        public static GameAction Damage(Number amount, DamageId kind = default) => new GameAction(Verb.Damage, kind, amount);

        /// <summary>Heals.</summary>
        public static GameAction Heal(Number amount) => new GameAction(Verb.Heal, default, amount);

        /// <summary>Brings a dead entity back with this much of the first lethal attribute.</summary>
        public static GameAction Revive(Number amount) => new GameAction(Verb.Revive, default, amount);

        /// <summary>Applies one stack of an effect, or a <see cref="Count"/>.</summary>
        public static GameAction Apply(EffectId effect) => new GameAction(Verb.Apply, effect);

        /// <summary>Removes an effect, or a <see cref="Count"/> of its stacks.</summary>
        public static GameAction Remove(EffectId effect) => new GameAction(Verb.Remove, effect);

        /// <summary>Restarts an effect.</summary>
        public static GameAction Refresh(EffectId effect) => new GameAction(Verb.Refresh, effect);

        /// <summary>Lengthens an effect.</summary>
        public static GameAction Extend(EffectId effect, Number seconds) => new GameAction(Verb.Extend, effect, seconds);

        /// <summary>Removes all the instances with a label, or a <see cref="Count"/> of the oldest.</summary>
        public static GameAction Dispel(LabelId label) => new GameAction(Verb.Dispel, label);

        /// <summary>Adds one to a tag, or a <see cref="Count"/>.</summary>
        public static GameAction AddTag(TagId tag) => new GameAction(Verb.AddTag, tag);

        /// <summary>Takes one from a tag, or a <see cref="Count"/>.</summary>
        public static GameAction RemoveTag(TagId tag) => new GameAction(Verb.RemoveTag, tag);

        /// <summary>Grants an ability.</summary>
        public static GameAction Grant(AbilityId ability) => new GameAction(Verb.Grant, ability);

        /// <summary>Revokes an ability.</summary>
        public static GameAction Revoke(AbilityId ability) => new GameAction(Verb.Revoke, ability);

        /// <summary>Shortens an ability's cooldown and recharge.</summary>
        public static GameAction ReduceCooldown(AbilityId ability, Number seconds) => new GameAction(Verb.ReduceCooldown, ability, seconds);

        /// <summary>Cancels the cast or channel, unless it is uninterruptible.</summary>
        public static GameAction Interrupt() => new GameAction(Verb.Interrupt);

        /// <summary>Fires the triggers for a custom event.</summary>
        public static GameAction Raise(CustomEventId customEvent) => new GameAction(Verb.Raise, customEvent);

        /// <summary>Raises an event for a cue.</summary>
        public static GameAction Cue(CueId cue) => new GameAction(Verb.Cue, cue);

        /// <summary>Runs one of the game's own actions.</summary>
        public static GameAction Call(HostActionId action) => new GameAction(Verb.Call, action);

        /// <summary>Captures the source in a payload, which applies the effect when it is delivered.</summary>
        public static GameAction Launch(EffectId effect) => new GameAction(Verb.Launch, effect);

        /// <summary>Removes every instance that carries an item's key.</summary>
        public static GameAction RemoveItem(ulong item) => new GameAction(Verb.RemoveItem).Item(item);

        /// <summary>Does several actions as one operation: until the last is done, no bound narrows, no threshold is crossed and nobody dies.</summary>
        public static GameAction Together(params GameAction[] parts)
        {
            return Array.Exists(parts, part => part._parts != null)
                ? throw new ArgumentException("a part cannot have parts of its own", nameof(parts))
                : new GameAction(Verb.Together) { _parts = (GameAction[])parts.Clone() };
        }

        /// <summary>Does it to this entity.</summary>
        public readonly GameAction On(Entity target)
        {
            var changed = this;
            changed._raw.Target = target;
            return changed;
        }

        /// <summary>Credits this entity.</summary>
        public readonly GameAction By(Entity source)
        {
            var changed = this;
            changed._raw.Source = source;
            return changed;
        }

        /// <summary>Does it to each member of an area. The target is then only shown to the area callback.</summary>
        public readonly GameAction InArea(AreaId area)
        {
            var changed = this;
            changed._raw.Area = area.Bits;
            return changed;
        }

        /// <summary>How many stacks, instances or tags: at least 1.</summary>
        public readonly GameAction Count(int count)
        {
            var changed = this;
            changed._raw.Count = count > 0 ? (uint)count : throw new ArgumentOutOfRangeException(nameof(count), count, "it must be at least 1");
            return changed;
        }

        /// <summary>Touches only the instances that the source applied.</summary>
        public readonly GameAction OnlyFromSource()
        {
            var changed = this;
            changed._raw.OnlyFromSource = 1;
            return changed;
        }

        /// <summary>The labels of a hit or a heal. They are read when the action is used, so one array can serve every frame.</summary>
        public readonly GameAction Labels(ReadOnlyMemory<LabelId> labels)
        {
            var changed = this;
            changed._labels = labels;
            return changed;
        }

        /// <summary>Its inputs. They are read when the action is used, so one array can serve every frame.</summary>
        public readonly GameAction Inputs(ReadOnlyMemory<NamedValue> inputs)
        {
            var changed = this;
            changed._inputs = inputs;
            return changed;
        }

        /// <summary>Where it happens. Callbacks see the place, also from the effects that it leads to.</summary>
        public readonly GameAction At(Point place)
        {
            var changed = this;
            (changed._raw.Place, changed._raw.HasPlace) = (place, 1);
            return changed;
        }

        /// <summary>Numbers for the area callback, such as a radius. It needs <see cref="InArea"/>.</summary>
        public readonly GameAction Shape(ReadOnlyMemory<NamedValue> shape)
        {
            var changed = this;
            changed._shape = shape;
            return changed;
        }

        /// <summary>Marks an application as an item's, by the game's own key, which is not zero. It then stacks only with that item's instances.</summary>
        public readonly GameAction Item(ulong item)
        {
            var changed = this;
            changed._raw.Item = item != 0 ? item : throw new ArgumentOutOfRangeException(nameof(item), item, "zero is no item");
            return changed;
        }

        /// <summary>How long a payload takes to land, in a world with <see cref="World.AutoLanding"/>.</summary>
        public readonly GameAction Flight(Number seconds)
        {
            var changed = this;
            changed._raw.Flight = seconds.Millionths;
            return changed;
        }

        /// <summary>How long a payload can be delivered for, in place of 60 seconds.</summary>
        public readonly GameAction Lifetime(Number seconds)
        {
            var changed = this;
            changed._raw.Lifetime = seconds > 0 ? seconds.Millionths : throw new ArgumentOutOfRangeException(nameof(seconds));
            return changed;
        }

        internal static GameAction Of(CompiledAction compiled) => new GameAction(Verb.Compiled) { _compiled = compiled };

        internal readonly Pinned Pin()
        {
            var pinned = default(Pinned);
            try
            {
                pinned.Hold(this);
                return pinned;
            }
            catch
            {
                pinned.Dispose();
                throw;
            }
        }

        /// <summary>The action as the library takes it, until this is disposed.</summary>
        internal struct Pinned : IDisposable
        {
            public MfAction Raw;
            private MemoryHandle _labels;
            private MemoryHandle _inputs;
            private MemoryHandle _shape;
            private MemoryHandle _rawParts;
            private Pinned[]? _parts;
            private CompiledActionHandle? _compiled;

            public void Hold(in GameAction action)
            {
                var added = false;
                action._compiled?.Handle.DangerousAddRef(ref added);
                _compiled = action._compiled?.Handle;
                (_labels, _inputs, _shape) = (action._labels.Pin(), action._inputs.Pin(), action._shape.Pin());
                Raw = action._raw;
                Raw.Compiled = _compiled?.DangerousGetHandle() ?? IntPtr.Zero;
                Raw.Labels = (Id*)_labels.Pointer;
                Raw.LabelCount = (nuint)action._labels.Length;
                Raw.Inputs = (NamedValue*)_inputs.Pointer;
                Raw.InputCount = (nuint)action._inputs.Length;
                Raw.Shape = (NamedValue*)_shape.Pointer;
                Raw.ShapeCount = (nuint)action._shape.Length;
                if (action._parts is { } parts)
                {
                    Hold(parts);
                }
            }

            public void Dispose()
            {
                _labels.Dispose();
                _inputs.Dispose();
                _shape.Dispose();
                _rawParts.Dispose();
                _compiled?.DangerousRelease();
                foreach (ref var part in _parts.AsSpan())
                {
                    part.Dispose();
                }
            }

            private void Hold(GameAction[] parts)
            {
                var raw = new MfAction[parts.Length];
                _parts = new Pinned[parts.Length];
                for (var i = 0; i < parts.Length; i++)
                {
                    _parts[i].Hold(parts[i]);
                    raw[i] = _parts[i].Raw;
                }

                _rawParts = raw.AsMemory().Pin();
                Raw.Parts = (MfAction*)_rawParts.Pointer;
                Raw.PartCount = (nuint)raw.Length;
            }
        }
    }

    /// <summary>Any action that the rules can write, from <see cref="World.CompileAction"/>. It converts to a <see cref="GameAction"/>.</summary>
    public sealed class CompiledAction : IDisposable
    {
        internal CompiledAction(IntPtr pointer) => Handle = new CompiledActionHandle(pointer);

        internal CompiledActionHandle Handle { get; }

        /// <summary>The action, with no target or source yet.</summary>
        public static implicit operator GameAction(CompiledAction compiled) => GameAction.Of(compiled);

        /// <summary>The action, done to this entity.</summary>
        public GameAction On(Entity target) => GameAction.Of(this).On(target);

        /// <inheritdoc/>
        public void Dispose() => Handle.Dispose();
    }

    /// <summary>A formula from <see cref="World.CompileFormula"/>, for one that is asked often.</summary>
    public sealed class Formula : IDisposable
    {
        internal Formula(IntPtr pointer) => Handle = new FormulaHandle(pointer);

        internal FormulaHandle Handle { get; }

        /// <inheritdoc/>
        public void Dispose() => Handle.Dispose();
    }
}
