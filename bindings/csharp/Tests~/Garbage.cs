using System;
using System.Collections.Generic;
using Massforge;

/// <summary>Once its buffers have grown, a frame of calls, refusals, callbacks, events and a HUD allocates nothing.</summary>
internal sealed class Garbage : Fixture
{
    public void ASteadyFrameMakesNone()
    {
        var crowd = new Entity[20];
        World.Spawn(Rules.Template("orc"), crowd);
        World.RecordedEvents = EventKinds.All;
        var (heard, drained) = (0, 0);
        World.SetListener(EventKinds.Healed, (in GameEvent e) => heard += World.IsAlive(e.Entity) ? 1 : 0);
        World.SetAreas((call, area) => call.AddMembers(crowd));
        World.DefineFunction("doubled", (call, arguments) => arguments[0] + arguments[0]);
        using var mend = World.CompileAction("{ heal = 'doubled(2)', on = 'area:near' }");
        using var checkpoint = World.Checkpoint();
        var poison = GameAction.Apply(Rules.Effect("poison")).Inputs(new[] { new NamedValue(Rules.Input("level"), 0) });
        var hit = GameAction.Damage(1).Labels(new[] { Rules.Label("melee") }).By(Mage);
        var blink = new AbilityUse(Rules.Ability("blink"), Mage);
        var (values, effects, shares) = (new Number[crowd.Length], new List<EffectStatus>(), new List<ModifierShare>());
        var (speed, buttons, buffs) = (Rules.Attribute("speed"), new ActionBar(), new BuffBar());

        long BytesIn(int frames)
        {
            var before = GC.GetAllocatedBytesForCurrentThread();
            for (var frame = 0; frame < frames; frame++)
            {
                World.TryUse(blink);
                World.TryPerform(poison.On(Orc));
                World.PerformOnEach(hit, crowd);
                World.Queue(mend.On(Mage));
                World.Advance(GameTime.FromSeconds(1.0 / 60));
                drained += World.DrainEvents().Length;
                World.GetAttributes(crowd, Health, values);
                World.GetEffects(Orc, effects);
                World.GetActionBar(Mage, buttons, Orc);
                World.GetBuffBar(Orc, buffs);
                World.Explain(Orc, speed, shares);
                World.CheckpointInto(checkpoint);
            }

            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        Holds(BytesIn(150) > 0);
        Is(BytesIn(300), 0);
        Holds(heard == 450 * crowd.Length && drained > 2 * heard && effects.Count == 1);
    }
}
