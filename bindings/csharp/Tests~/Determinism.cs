using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using Massforge;

/// <summary>The fight of determinism/, played through this binding, ends in the hash that it has in Rust.</summary>
internal sealed class Determinism : Fixture
{
    private static string Folder => Path.Combine(Program.Checkout, "determinism/src");

    public void TheFightEndsInTheGoldenHash()
    {
        var (fighterCount, party, frames) = ((int)Constant("FIGHTERS"), (int)Constant("PARTY"), (int)Constant("FRAMES"));
        using var rules = Rules.Load(Path.Combine(Folder, "rules.toml"));
        using var world = new World(rules, Constant("SEED")) { Dilation = Number.FromMillionths(1_000_003), AutoLanding = true };
        var (duelist, abilities, fighters) = (rules.Template("duelist"), rules.List(IdKind.Ability), new List<Entity>());
        world.SetAreas((call, _) => call.AddMembers(fighters.Take(party).ToArray()));
        for (var frame = 0; frame < frames; frame++)
        {
            world.Spawn(duelist, new Entity[Math.Max(fighterCount - world.EntityCount, 0)]);
            world.GetEntities(fighters);
            var use = new AbilityUse((AbilityId)abilities[frame / 11 % abilities.Length], fighters[frame % fighterCount]);
            world.Queue(use.On(fighters[frame * 7 / 5 % fighterCount]));
            if (frame == frames / 2)
            {
                world.Load(world.Save());
                world.GetEntities(fighters);
            }

            _ = frame % 5 == 0 ? world.Tick(GameTime.Frame(24)) : world.Advance(GameTime.Frame(24));
        }

        Is(world.Hash(), Constant("GOLDEN"));
    }

    /// <summary>One of the Rust program's constants, which is a literal or a product of them.</summary>
    private static ulong Constant(string name)
    {
        var value = Regex.Match(File.ReadAllText(Path.Combine(Folder, "main.rs")), $@"const {name}: \w+ = (.+);").Groups[1].Value;
        var factors = value.Replace("_", "").Split(" * ").Select(factor => Convert.ToUInt64(factor, factor.StartsWith("0x") ? 16 : 10));
        return factors.Aggregate((product, factor) => product * factor);
    }
}
