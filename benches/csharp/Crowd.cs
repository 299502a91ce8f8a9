// A frame of a million poisoned entities, with its events read and 10,000 attributes fetched. It takes the rules' path and how many
// events to drain at a time, or 0 for all. It prints the mean milliseconds, totals that must agree with crowd.rs, and the garbage.
using System;
using System.Diagnostics;
using System.Linq;
using Massforge;

const int Entities = 1_000_000, Shown = 10_000, WarmUp = 120, Frames = 600;

using var rules = Rules.Load(args[0]);
using var world = new World(rules) { RecordedEvents = EventKinds.Damaged };
var (health, crowd) = (rules.Attribute("health"), new Entity[Entities]);
world.Spawn(rules.Template("unit"), crowd);
world.PerformOnEach(GameAction.Apply(rules.Effect("incubating")), crowd);
for (var frame = 0; frame < 60; frame++)
{
    world.Tick(GameTime.Frame(60));
}

var shown = crowd.Where((_, place) => place % (Entities / Shown) == 0).ToArray();
var (values, buffer) = (new Number[Shown], new GameEvent[int.Parse(args[1])]);

var (damage, garbage, clock) = (0L, 0L, new Stopwatch());
for (var frame = 0; frame < WarmUp + Frames; frame++)
{
    if (frame == WarmUp)
    {
        garbage = GC.GetAllocatedBytesForCurrentThread();
        clock.Start();
    }

    world.Advance(GameTime.Frame(60));
    if (buffer.Length == 0)
    {
        damage += DamageIn(world.DrainEvents());
    }

    while (world.DrainEvents(buffer) is { Length: > 0 } events)
    {
        damage += DamageIn(events);
    }

    world.GetAttributes(shown, health, values);
}

var mean = clock.Elapsed.TotalMilliseconds / Frames;
garbage = GC.GetAllocatedBytesForCurrentThread() - garbage;
Console.WriteLine(FormattableString.Invariant($"{mean:0.000} {damage} {values.Sum(value => value.Millionths)} {garbage}"));

static long DamageIn(ReadOnlySpan<GameEvent> events)
{
    var sum = 0L;
    foreach (ref readonly var e in events)
    {
        sum += e.Kind == EventKinds.Damaged && !e.Entity.IsNull ? e.Amount.Millionths : 0;
    }

    return sum;
}
