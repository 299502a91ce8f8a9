using System;
using System.Linq;
using Massforge;

/// <summary>A server and its client, joined by nothing but bytes.</summary>
internal sealed class Network : Fixture
{
    private const ulong Client = 7;

    private readonly byte[] _packet = new byte[600];

    public Network() : base("game.toml") { }

    public void AUseIsPredictedAndThenAnswered()
    {
        using var server = new Server(World);
        using var replica = Join(server);
        var (own, foe, stab) = (replica.EntityWithKey(1), replica.EntityWithNetId(World.NetId(Orc)), Rules.Ability("stab"));
        Holds(replica.Owns(own) && !replica.Owns(foe) && server.OwnerOf(Mage) == Client && replica.RoundTrip != null);
        Holds(replica.Audience(own) == Visibility.Owner && replica.Audience(foe) == Visibility.Everyone);
        Is(replica.DrainEvents().ToArray().Count(e => e.Kind == EventKinds.Entered), 2);
        Holds(!replica.TryUse(Rules.Ability("hurl"), own, default, out _, out var refusal) && refusal == Refusal.NotOpen);

        server.UseCheck = (ulong client, ref AbilityUse use) => throw new TimeoutException();
        Holds(replica.TryUse(stab, own, foe, out var request, out _) && !replica.CanUse(new AbilityUse(stab, own).On(foe)));
        Throws<TimeoutException>(() => Exchange(server, replica, 1));
        Exchange(server, replica, 2);
        var events = replica.DrainEvents().ToArray();
        Holds(events.First(e => e.Kind == EventKinds.Activated).Predicted);
        Is(events.Where(e => e.Kind == EventKinds.Rejected).Select(e => (e.Request, e.Refusal)).Single(), (request, Refusal.Denied));

        server.UseCheck = (ulong client, ref AbilityUse use) =>
        {
            use = use.Inputs(new[] { new NamedValue(Rules.Input("force"), World.Attribute(use.Caster, Rules.Attribute("power"))) });
            return client == Client && use.Target == Orc;
        };
        Holds(replica.TryUse(stab, own, foe));
        Exchange(server, replica, 3);
        Is((replica.Attribute(foe, Health), replica.DrainEvents().ToArray().Count(e => e.Kind == EventKinds.Confirmed)), (60, 1));
        Is((replica.Receive(new byte[40]), server.Receive(Client, new byte[40])), (Refusal.PacketDamaged, Refusal.PacketDamaged));
    }

    public void ASteadyExchangeMakesNoGarbage()
    {
        using var server = new Server(World) { UseCheck = (ulong client, ref AbilityUse use) => true };
        using var replica = Join(server);
        var (own, foe, stab) = (replica.EntityWithKey(1), replica.EntityWithKey(2), Rules.Ability("stab"));
        var before = 0L;
        for (var frame = 0; frame < 200; frame++)
        {
            before = frame == 100 ? GC.GetAllocatedBytesForCurrentThread() : before;
            replica.TryUse(stab, own, foe);
            Exchange(server, replica, 1);
            replica.DrainEvents();
        }

        Is(GC.GetAllocatedBytesForCurrentThread() - before, 0);
        Is(World.Attribute(Orc, Health), 95);
    }

    private Replica Join(Server server)
    {
        var replica = new Replica(Rules);
        server.Connect(Client);
        server.SetOwner(Mage, Client);
        server.SetInterest(Client, new[] { Orc });
        Exchange(server, replica, 4);
        return replica;
    }

    private void Exchange(Server server, Replica replica, int frames)
    {
        for (var frame = GameTime.Frame(20); frames > 0; frames--)
        {
            Holds(server.Receive(Client, replica.Send()) == Refusal.None);
            World.Advance(frame);
            server.Update(frame);
            replica.Advance(frame);
            Holds(replica.Receive(server.Send(Client, _packet)) == Refusal.None);
        }
    }
}
