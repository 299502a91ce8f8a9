using System;
using System.Collections.Generic;
using System.IO;
using Massforge;

/// <summary>Calls as bytes, for peers and for replays.</summary>
internal sealed class Recordings : Fixture
{
    public void PeersThatExecuteTheSameCommandsAgree()
    {
        using var peer = new World(Rules);
        peer.Load(World.Save());
        var turn = new List<byte[]>();
        World.DivertCommands(command => turn.Add(command.ToArray()));
        Holds(World.Spawn(Rules.Template("orc")).IsNull);
        World.Perform(GameAction.Apply(Rules.Effect("poison")).On(Orc));
        World.Advance(Seconds(2));
        World.Use(new AbilityUse(Rules.Ability("blink"), Orc));
        Is((turn.Count, World.Now), (4, default));

        foreach (var world in new[] { World, peer })
        {
            Is(world.Execute(turn[0]).Entity.Index, 2);
            Holds(!world.Execute(turn[1]).Instance.IsNull);
            Is(world.Execute(turn[2]).Elapsed, Seconds(2));
            Holds(!world.TryExecute(turn[3], out _, out var refusal) && refusal == Refusal.NotGranted);
        }

        Is((peer.Hash(), World.Attribute(Orc, Health)), (World.Hash(), 90));
    }

    public void AReplayNeedsNoneOfTheGamesCode()
    {
        using var stream = new MemoryStream();
        World.DefineFunction("doubled", (call, arguments) => arguments[0] + arguments[0]);
        World.StartRecording(stream, Hashes.EachCommand);
        using var hit = World.CompileAction("{ damage = 'doubled(4)' }");
        World.Advance(Seconds(1));
        World.Perform(hit.On(Orc));
        World.Advance(Seconds(1));
        World.StopRecording();

        using var replay = new Replay(stream.ToArray()) { RecordedEvents = EventKinds.Damaged };
        Holds(!replay.PlayUntil(Seconds(0.5)).IsOver && replay.Now == Seconds(0.5));
        Throws<MassforgeException>(replay.Flush, "no commands");
        var status = replay.Play();
        Is((status.IsOver, status.Diverged, status.Ending, status.Commands), (true, false, Ending.Whole, 3UL));
        Is((replay.Hash(), replay.DrainEvents()[0].Amount), (World.Hash(), 8));
        Has(replay.Findings(), "\"divergence\":null");
        replay.Finish();
        replay.Flush();
    }

    public void TheLastSecondsAreKeptInMemory()
    {
        World.StartRecording(keepLast: Seconds(2));
        for (var second = 0; second < 20; second++)
        {
            World.Advance(Seconds(1));
        }

        using var replay = new Replay(World.Recorded(), Rules);
        Holds(World.IsRecording && replay.Now >= Seconds(15) && replay.Play().IsOver && replay.Now == Seconds(20));
        Is(Throws<MassforgeException>(() => new Replay(new byte[9]).Dispose()).Code, ErrorCode.Recording);
    }

    public void AStreamsExceptionReachesTheGame()
    {
        var stream = new MemoryStream();
        World.StartRecording(stream);
        stream.Dispose();
        Throws<ObjectDisposedException>(() => World.Advance(Seconds(1)));
        World.Advance(Seconds(1));
        Is((World.Now, Throws<MassforgeException>(World.StopRecording).Code), (Seconds(2), ErrorCode.Write));
    }
}
