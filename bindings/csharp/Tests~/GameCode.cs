using System;
using System.Linq;
using Massforge;

/// <summary>Projectiles, damage numbers, equipment and bars.</summary>
internal sealed class GameCode : Fixture
{
    public GameCode() : base("game.toml") { }

    public void APayloadOutlivesItsCasterAndALoad()
    {
        var seen = (Place: default(Point), Radius: default(Number));
        World.SetAreas((call, area) =>
        {
            seen = (call.Context.Place, call.Measure(Rules.Input("radius")));
            call.AddMember(call.EntityWithKey(2));
        });
        World.RecordedEvents = EventKinds.Launched | EventKinds.Damaged;
        World.Use(new AbilityUse(Rules.Ability("hurl"), Mage).At(new Point(1, 2, 3)));
        World.Advance(Seconds(1));
        var launch = World.DrainEvents()[0];
        Is((World.PlaceOf(launch), Listed<NamedValue>(inputs => World.GetInputs(launch, inputs)).Single().Value), (new Point(1, 2, 3), 7));
        World.Despawn(Mage);
        World.Load(World.Save());

        var fireball = World.PayloadNumbered(launch.Payload.Number);
        Is(Listed<Payload>(World.GetPayloads).Single(), fireball);
        World.Deliver(fireball, place: new Point(9, 0));
        Is(seen, (new Point(9, 0), 4));
        var hit = World.DrainEvents()[0];
        Is((hit.Amount, World.PlaceOf(hit), Listed<LabelId>(labels => World.GetLabels(hit, labels)).Single()), (40, null, Rules.Label("spell")));
        Holds(World.Release(fireball) && !World.TryDeliver(fireball) && !World.TryGetPayload(fireball, out _));

        World.Perform(GameAction.Heal(1).InArea(Rules.Area("blast")).Shape(new[] { new NamedValue(Rules.Input("radius"), 6) }).At(new Point(0, 5)));
        Is(seen, (new Point(0, 5), 6));
    }

    public void APayloadCanLandByItself()
    {
        World.AutoLanding = true;
        var arrow = World.Perform(GameAction.Launch(Rules.Effect("arrow")).Flight(2).Lifetime(9).By(Mage).On(Orc)).Payload;
        Holds(World.TryGetPayload(arrow, out var status) && status.Lands && status.Remaining == Seconds(2));
        World.Advance(Seconds(2));
        Is(World.Attribute(Orc, Health), 60);
    }

    public void GearIsSwappedInOneOperation()
    {
        GameAction Wear(ulong item, Number life) =>
            GameAction.Apply(Rules.Effect("ring")).Item(item).Inputs(new[] { new NamedValue(Rules.Input("life"), life) });
        using var mend = World.CompileAction("{ heal = 100 }");
        World.Perform(GameAction.Together(Wear(7, 100), mend).On(Mage));
        World.Perform(GameAction.Together(GameAction.RemoveItem(7), Wear(8, 120)).On(Mage));
        Is(World.Attribute(Mage, Health), 200);
        Throws<ArgumentException>(() => GameAction.Together(GameAction.Together()));

        for (var item = 10; item < 20; item++)
        {
            World.Perform(Wear((ulong)item, item).On(Mage));
        }

        var bar = new BuffBar();
        World.GetBuffBar(Mage, bar, Rules.Label("gear"));
        Is((bar.Buffs.Length, bar.Buffs[0].Item, bar.InputsOf(bar.Buffs[10])[0].Value), (11, 8UL, 19));
        Is(World.NameOf(bar.LabelsOf(bar.Buffs[10])[0]), "gear.finger");
    }

    public void TuningReachesTheLiving()
    {
        using var document = Document.Load(PathOf("game.toml"));
        document.Set(new[] { "templates", "mage", "attributes", "power" }, "55");
        using var tuned = document.Compile();
        World.Retune(tuned);
        Is(World.Attribute(Mage, Rules.Attribute("power")), 55);
    }

    public void AnActionBarNamesWhatBlocksIt()
    {
        World.Use(new AbilityUse(Rules.Ability("hurl"), Mage));
        World.Advance(Seconds(3));
        var bar = new ActionBar();
        World.GetActionBar(Mage, bar, Orc);
        var hurl = bar.Buttons[0];
        Is((hurl.Wait.Total, bar.CostsOf(hurl)[0].Available, bar.Buttons[1].IsReady), (Seconds(8), 20, true));
        Is(string.Join(" ", bar.BlockersOf(hurl).ToArray().Select(blocker => World.NameOf(blocker))), "cooldown mana");
        World.GetButton(new AbilityUse(hurl.Ability, Orc), bar);
        Is((bar.Buttons.Length, bar.BlockersOf(bar.Buttons[0])[0].Kind), (1, BlockerKind.NotGranted));
    }
}
