using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using Massforge;

/// <summary>Runs every public method of every <see cref="Fixture"/>, each on a fresh world. It takes the checkout's path.</summary>
internal static class Program
{
    public static string Checkout { get; private set; } = "";

    private static int Main(string[] arguments)
    {
        Checkout = arguments[0];
        var fixtures = typeof(Fixture).Assembly.GetTypes().Where(type => type.IsSubclassOf(typeof(Fixture)));
        var tests = fixtures.SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Instance | BindingFlags.DeclaredOnly)).ToList();
        var failures = tests.Count(test => !Passes(test));
        Console.WriteLine($"{tests.Count - failures} passed, {failures} failed");
        return failures == 0 && tests.Count > 0 ? 0 : 1;
    }

    private static bool Passes(MethodInfo test)
    {
        try
        {
            using var fixture = (Fixture)Activator.CreateInstance(test.DeclaringType!)!;
            test.Invoke(fixture, null);
            return true;
        }
        catch (TargetInvocationException failure)
        {
            Console.WriteLine($"{test.DeclaringType}.{test.Name}: {failure.InnerException}");
            return false;
        }
    }
}

/// <summary>A world with a mage and an orc in it, under the rules of the C ABI's own tests.</summary>
internal abstract class Fixture : IDisposable
{
    protected Fixture(string file = "rules.toml")
    {
        Rules = Rules.Load(PathOf(file));
        World = new World(Rules, 1);
        Mage = World.Spawn(new Spawn(Rules.Template("mage")).Key(1));
        Orc = World.Spawn(new Spawn(Rules.Template("orc")).Key(2));
        Health = Rules.Attribute("health");
    }

    protected Rules Rules { get; }

    protected World World { get; }

    protected Entity Mage { get; }

    protected Entity Orc { get; }

    protected AttributeId Health { get; }

    public void Dispose()
    {
        World.Dispose();
        Rules.Dispose();
    }

    protected static string PathOf(string file) => Path.Combine(Program.Checkout, "crates/massforge-ffi/tests/programs", file);

    protected static GameTime Seconds(double seconds) => GameTime.FromSeconds(seconds);

    protected static void Is<T>(T found, T expected)
    {
        if (!EqualityComparer<T>.Default.Equals(found, expected))
        {
            throw new InvalidOperationException($"found {found}, but expected {expected}");
        }
    }

    protected static void Holds(bool condition) => Is(condition, true);

    protected static void Has(string text, string part) => Is(text.Contains(part) ? part : text, part);

    protected static T Throws<T>(Action action, string words = "")
        where T : Exception
    {
        try
        {
            action();
        }
        catch (T exception)
        {
            Has(exception.Message, words);
            return exception;
        }

        throw new InvalidOperationException($"there was no {typeof(T).Name}");
    }

    protected static List<T> Listed<T>(Action<List<T>> get)
    {
        var results = new List<T> { default! };
        get(results);
        return results;
    }
}
