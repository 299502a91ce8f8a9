using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;
using Massforge;

/// <summary>Calls and questions carry their arguments and results whole.</summary>
internal sealed class Gameplay : Fixture
{
    public void AHitComesBackAsAnEvent()
    {
        World.RecordedEvents = EventKinds.Damaged | EventKinds.Died;
        World.Perform(GameAction.Apply(Rules.Effect("ward")).On(Orc));
        var outcome = World.Perform(GameAction.Damage(70, Rules.Damage("fire")).On(Orc).By(Mage));
        Is(outcome.Amount, 100);
        var events = World.DrainEvents().ToArray();
        Is(events.Length, 2);
        var hit = events[0];
        Is((hit.Kind, hit.Entity, hit.Other, hit.EntityKey, hit.OtherKey), (EventKinds.Damaged, Orc, Mage, 2UL, 1UL));
        Is((hit.Amount, hit.Absorbed, hit.Excess), (100, 30, 10));
        Holds(hit.Subject == Rules.Damage("fire"));
        Is(events[1].Cause, hit.Id);
        Is(World.DrainEvents().Length, 0);
        Holds(!World.IsAlive(Orc) && World.IsAlive(Mage));
    }

    public void EventsComeABufferfulAtATime()
    {
        World.RecordedEvents = EventKinds.Damaged;
        var crowd = new Entity[1000];
        World.Spawn(Rules.Template("orc"), crowd);
        Is(World.PerformOnEach(GameAction.Damage(1), crowd), Refusal.None);
        var (buffer, hit) = (new GameEvent[64], new List<Entity>());
        while (World.DrainEvents(buffer) is { Length: > 0 } events)
        {
            hit.AddRange(events.ToArray().Select(e => e.Entity));
        }

        Holds(hit.SequenceEqual(crowd));
        Is(Listed<Entity>(World.GetEntities).Count, 1002);
    }

    public void EachVerbDoesItsOwnDeed()
    {
        var (speed, poison, low, nova) = (Rules.Attribute("speed"), Rules.Effect("poison"), Rules.Tag("low"), Rules.Ability("nova"));
        void Check(GameAction action, string formula, Number expected)
        {
            World.Perform(action.On(Orc));
            Is(World.Evaluate(formula, Orc), expected);
        }

        Check(GameAction.Set(speed, 4), "owner.speed", 4);
        Check(GameAction.Add(speed, 2), "owner.speed", 6);
        Check(GameAction.Scale(speed, (Number)1.5), "owner.speed", 9);
        Check(GameAction.Apply(poison).Count(3).By(Mage), "stacks(owner, poison)", 3);
        Check(GameAction.Extend(poison, 2), "remaining(owner, poison)", 8);
        Check(GameAction.Refresh(poison), "remaining(owner, poison)", 6);
        Check(GameAction.Remove(poison).Count(1).By(Mage).OnlyFromSource(), "stacks(owner, poison)", 2);
        Check(GameAction.Dispel(Rules.Label("debuff")), "stacks(owner, poison)", 0);
        Check(GameAction.Damage(100), "owner.health", 0);
        Check(GameAction.Revive(30), "owner.health", 30);
        Check(GameAction.Heal(5), "owner.health", 35);

        World.Perform(GameAction.AddTag(low).Count(3).On(Orc));
        World.Perform(GameAction.RemoveTag(low).On(Orc));
        Is(Listed<TagCount>(tags => World.GetTags(Orc, tags)).Select(it => (it.Tag, it.Count)).Single(), (low, 2u));
        World.Perform(GameAction.Grant(nova).On(Orc));
        Is(Listed<AbilityId>(abilities => World.GetAbilities(Orc, abilities)).Single(), nova);
        World.Perform(GameAction.Revoke(nova).On(Orc));
        Holds(!World.Ability(Orc, nova).Granted);
    }

    public void InputsAndLabelsArrive()
    {
        World.RecordedEvents = EventKinds.Cue;
        World.Perform(GameAction.Apply(Rules.Effect("poison")).Inputs(new[] { new NamedValue(Rules.Input("level"), 3) }).On(Mage));
        World.Perform(GameAction.Apply(Rules.Effect("thorns")).On(Orc));
        World.Perform(GameAction.Damage(1).Labels(new[] { Rules.Label("melee") }).On(Orc));
        World.Perform(GameAction.Raise(Rules.CustomEvent("dawn")).On(Orc));
        World.Advance(Seconds(2));
        Is((World.Attribute(Mage, Health), World.Attribute(Orc, Rules.Attribute("mana"))), (70, 51));
        var cue = World.DrainEvents()[0];
        Is(World.NameOf(cue.Subject), "fx.glow");
        Is(Listed<NamedValue>(inputs => World.GetInputs(cue, inputs)).Single(it => it.Id == Rules.Input("radius")).Value, 3);
    }

    public void AUseIsFollowedByItsTicket()
    {
        var drain = new AbilityUse(Rules.Ability("drain"), Mage).On(Orc).Inputs(new[] { new NamedValue(Rules.Input("level"), 4) });
        var ticket = World.Queue(drain);
        Is(World.StatusOf(ticket).State, TicketState.Pending);
        World.Advance(Seconds(2.5));
        var cast = World.Cast(Mage);
        Is((cast.Phase, cast.Target, cast.PulsesDone, cast.Progress.FractionLeft), (CastPhase.Channel, Orc, 1u, 0.25f));
        Is(World.Attribute(Orc, Health), 96);
        Holds(!World.TryUse(drain, out _, out var refusal) && refusal == Refusal.Busy && !World.CanUse(drain));
        Holds(World.TryGetCast(cast.Lifecycle, out _) && World.Cancel(ticket) && !World.Cancel(cast.Lifecycle));
        Is(World.StatusOf(ticket).CancelReason, CancelReason.Withdrawn);
    }

    public void ACrowdIsReadInOneCall()
    {
        var weak = World.Spawn(new Spawn(Rules.Template("orc")).SourceId("player").With(new[] { new NamedValue(Health, 7) }));
        Holds(World.Info(weak).SourceId != 0 && World.Info(weak).Template == Rules.Template("orc") && weak.Index == 2);
        var values = new Number[3];
        Holds(World.GetAttributes(new[] { Mage, weak }, Health, values));
        Holds(World.Despawn(Mage) && !World.Despawn(Mage) && !World.TryGetAttribute(Mage, Health, out _));
        Holds(!World.GetAttributes(new[] { Mage, weak, Orc }, Health, values));
        Holds(values.SequenceEqual(new Number[] { 0, 7, 100 }));
        Throws<ArgumentOutOfRangeException>(() => World.GetAttributes(new[] { weak, Orc }, Health, new Number[1]));
    }

    public void ToolsGetTheirAnswers()
    {
        var poisoned = World.Perform(GameAction.Apply(Rules.Effect("poison")).On(Orc).By(Mage));
        var status = Listed<EffectStatus>(effects => World.GetEffects(Orc, effects)).Single();
        Is((status.Instance, status.Source, status.NextPulse), (poisoned.Instance, Mage, Seconds(2)));
        var shares = new List<ModifierShare>();
        Is(World.Explain(Orc, Rules.Attribute("speed"), shares).Current, 7);
        Is((shares.Single().Operation, shares[0].Amount), (Operation.Add, -3));
        Has(World.Inspect(Orc), "\"effect\":\"poison\"");
        Is(World.Tooltip(Rules.Ability("blink"), Mage, Orc), "Jumps 10 metres, past 7.");
        Is(Rules.Meta(Rules.Ability("blink"), "slots"), "[1,2]");
        Is(Rules.DefinitionOf(Rules.Ability("drain")).Targeting, Targeting.Other);
        using var gap = World.CompileFormula("owner.speed - target.speed");
        Is(World.Evaluate(gap, Mage, Orc), 3);
    }

    public void SavesAndCheckpointsBringTheStateBack()
    {
        World.Advance(Seconds(1));
        var hash = World.Hash();
        var save = World.Save(SaveEncoding.Json, new Dictionary<string, byte[]> { ["map"] = new byte[] { 1, 0, 2 } });
        var snapshot = World.Snapshot(Orc);
        using var checkpoint = World.Checkpoint();
        World.Perform(GameAction.Damage(10).On(Orc));
        Is(World.Restore(snapshot, Orc).Length, 0);
        Is(World.Attribute(Orc, Health), 100);
        World.Advance(Seconds(1));
        World.Rollback(checkpoint);
        Is((World.Hash(), checkpoint.Time), (hash, Seconds(1)));

        World.Load(save);
        Is((World.Hash(), World.Exists(Orc), World.Loaded(Orc)), (hash, false, World.EntityWithKey(2)));
        Is((Saves.Info(save).Kind, Saves.Info(save).Time), (SaveKind.World, Seconds(1)));
        Holds(Saves.Attachment(save, "map").SequenceEqual(new byte[] { 1, 0, 2 }));
    }

    public void RulesComeFromMemoryAndCanBeTuned()
    {
        var files = new Dictionary<string, byte[]>
        {
            ["données/orcs.toml"] = Encoding.UTF8.GetBytes("templates = { orc = {}, mage = {} }"),
            ["main.toml"] = Encoding.UTF8.GetBytes("include = ['données/orcs.toml']\nattributes.health = { default = 9, text = 'Santé ♥' }"),
        };
        using var document = Document.FromSources("main.toml", files);
        Is(string.Join(" ", document.Files()), "main.toml données/orcs.toml");
        document.Set(new[] { "attributes", "health", "default" }, "12");
        using var tuned = document.Compile();
        Is(tuned.DefinitionOf(tuned.Attribute("health")).DefaultValue, 12);
        Throws<MassforgeException>(() => World.ReloadRules(tuned), "mana");
        Has(string.Join("\n", World.ReloadRules(tuned, OnMisfit.Drop)), "attribute `mana` is not in the rules");
        using var reloaded = World.GetRules();
        Is(World.Tooltip(reloaded.Attribute("health")), "Santé ♥");
    }

    public void MistakesCarryTheEnginesMessage()
    {
        Is(Throws<MassforgeException>(() => Rules.Effect("poisen"), "poison").Code, ErrorCode.Name);
        Is(Throws<MassforgeException>(() => Rules.Parse("[effects.x]\nduraton = 1"), "duration").Code, ErrorCode.Rules);
        Is(Throws<MassforgeException>(() => World.Load(new byte[3])).Code, ErrorCode.Save);
        Is(Throws<RefusedException>(() => World.Attribute(default, Health), "stale").Refusal, Refusal.Stale);
        Holds(!World.TryPerform(GameAction.Heal(1).Count(2).On(Orc), out _, out var refusal) && refusal == Refusal.BadOption);
        Throws<MassforgeException>(() => World.Perform(default));
        Throws<MassforgeException>(() => World.Advance(GameTime.FromFlicks(-5)));
        Throws<MassforgeException>(() => _ = (Number)double.NaN);
        Throws<ArgumentException>(() => Rules.Parse("templates.a = {}\0templates.b = {}"), "NUL");
        Throws<ArgumentOutOfRangeException>(() => GameAction.Remove(Rules.Effect("poison")).Count(0));
        Throws<InvalidCastException>(() => _ = (EffectId)(Id)Health, "Attribute");

        var heal = World.CompileAction("{ heal = 1 }");
        heal.Dispose();
        Throws<ObjectDisposedException>(() => World.Perform(heal.On(Orc)));
        World.Dispose();
        Throws<ObjectDisposedException>(World.Flush);
    }

    public void NumbersAreExactInEveryCulture()
    {
        var own = CultureInfo.CurrentCulture;
        var commas = (CultureInfo)CultureInfo.InvariantCulture.Clone();
        commas.NumberFormat.NumberDecimalSeparator = ",";
        CultureInfo.CurrentCulture = commas;
        var written = $"{(Number)0.1 + (Number)0.2m} {Number.FromMillionths(long.MinValue)} {GameTime.FromMilliseconds(1500)} {(Number)2.25:0.0}";
        CultureInfo.CurrentCulture = own;
        Is(written, "0.3 -9223372036854.775808 1.5s 2,3");
        Throws<OverflowException>(() => _ = Number.FromMillionths(long.MaxValue) + 1);
    }
}
