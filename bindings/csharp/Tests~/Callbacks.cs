using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using Massforge;

/// <summary>The game's code runs inside the library's calls, and neither its exceptions nor the collector can break them.</summary>
internal sealed class Callbacks : Fixture
{
    public void TheGameAnswersAreasFunctionsAndActions()
    {
        World.SetAreas((call, area) => call.AddKeys(stackalloc[] { call.Info(call.Context.Owner).Key + 1, 99UL }));
        World.DefineFunction("doubled", (call, arguments) => arguments[0] + arguments[0]);
        World.DefineAction("shove", (call, inputs) => call.Perform(GameAction.Damage(inputs[0].Value).On(call.Context.Target)));
        Collect();
        World.Perform(GameAction.Grant(Rules.Ability("nova")).On(Mage));
        World.Use(new AbilityUse(Rules.Ability("nova"), Mage));
        using var shove = World.CompileAction("{ call = 'shove', inputs = { level = 'doubled(3)' } }");
        World.Perform(shove.On(Orc));
        Is(World.Attribute(Orc, Health), 89);
    }

    public void TheProbeRetiresWhatTheGameHasLost()
    {
        World.PerformOnEach(GameAction.Apply(Rules.Effect("ward")), new[] { Mage, Orc });
        World.SetLivenessProbe((entity, key) => key != 2);
        World.Flush();
        Holds(World.Exists(Mage) && !World.Exists(Orc));
    }

    public void TheListenerUsesItsWorldAndOtherThreadsCannot()
    {
        var heard = new List<EventKinds>();
        Exception? elsewhere = null;
        World.SetListener(EventKinds.Damaged | EventKinds.Healed, (in GameEvent e) =>
        {
            heard.Add(e.Kind);
            if (e.Kind == EventKinds.Damaged)
            {
                World.Perform(GameAction.Heal(e.Amount).On(e.Entity));
                var thread = new Thread(() => elsewhere = Throws<MassforgeException>(World.Flush, "in use"));
                thread.Start();
                thread.Join();
            }
            else
            {
                World.SetListener(EventKinds.None, null);
            }
        });
        World.Perform(GameAction.Damage(30).On(Orc));
        World.Perform(GameAction.Damage(1).On(Orc));
        Is((string.Join(" ", heard), World.Attribute(Orc, Health), elsewhere != null), ("Damaged Healed", 99, true));
    }

    public void AnObserverSeesItsUse()
    {
        var seen = new List<EventKinds>();
        var use = World.Use(new AbilityUse(Rules.Ability("drain"), Mage).On(Orc));
        Holds(World.Observe(use, (in GameEvent e) => seen.Add(e.Kind)));
        World.Advance(Seconds(5));
        Is(string.Join(" ", seen), "Executed ChannelPulse ChannelPulse Completed");
        Holds(!World.Observe(use, (in GameEvent e) => seen.Clear()));
    }

    public void AnExceptionWaitsForTheEndOfTheCall()
    {
        var calls = 0;
        World.SetListener(EventKinds.Damaged, (in GameEvent e) =>
        {
            World.Perform(GameAction.Heal(1).On(e.Entity));
            throw new TimeoutException($"number {++calls}");
        });
        Throws<TimeoutException>(() => World.PerformOnEach(GameAction.Damage(5), new[] { Mage, Orc }), "number 1");
        Is((calls, World.Attribute(Orc, Health)), (2, 96));

        World.Perform(GameAction.Apply(Rules.Effect("ward")).On(Orc));
        World.SetLivenessProbe((entity, key) => throw new TimeoutException());
        Throws<TimeoutException>(World.Flush);
        Holds(World.Exists(Orc));

        World.DefineAction("shove", (call, inputs) => World.Flush());
        var reentry = Throws<MassforgeException>(() => World.Perform(GameAction.Call(Rules.HostAction("shove")).On(Orc)));
        Is(reentry.Code, ErrorCode.InUse);
    }

    public void AWorldCanBeDisposedByItsOwnListener()
    {
        var heard = 0;
        World.SetListener(EventKinds.Damaged, (in GameEvent e) =>
        {
            World.Dispose();
            heard++;
        });
        World.PerformOnEach(GameAction.Damage(5), new[] { Mage, Orc });
        Is(heard, 2);
        Throws<ObjectDisposedException>(World.Flush);
    }

    public void AWorldsLastCallKeepsItsCallbacks()
    {
        var (world, crowd, asked) = (new World(Rules), new Entity[3], 0);
        world.Spawn(Rules.Template("orc"), crowd);
        world.PerformOnEach(GameAction.Apply(Rules.Effect("ward")), crowd);
        world.SetLivenessProbe((entity, key) =>
        {
            Collect();
            return ++asked > 0;
        });
        world.Flush();
        Is(asked, 3);
    }

    public void AForgottenWorldIsCollectedThoughItsCallbacksCaptureIt()
    {
        // Mono scans stacks conservatively, so the world is made on a thread that has ended.
        WeakReference? forgotten = null;
        var thread = new Thread(() => forgotten = Abandon());
        thread.Start();
        thread.Join();
        Collect();
        Holds(!forgotten!.IsAlive);
    }

    private static void Collect()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
        GC.Collect();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private WeakReference Abandon()
    {
        var world = new World(Rules);
        var (mage, orc) = (world.Spawn(Rules.Template("mage")), world.Spawn(Rules.Template("orc")));
        world.SetListener(EventKinds.Died, (in GameEvent e) => world.Flush());
        world.Observe(world.Use(new AbilityUse(Rules.Ability("drain"), mage).On(orc)), (in GameEvent e) => world.Flush());
        return new WeakReference(world, trackResurrection: true);
    }
}
