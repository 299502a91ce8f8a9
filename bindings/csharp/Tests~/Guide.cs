using System;
using System.IO;

/// <summary>The guide's program prints what the guide says, and its other examples compile and run.</summary>
internal sealed class Guide : Fixture
{
    public void TheGuideIsTrue()
    {
        var (console, printed) = (Console.Out, new StringWriter { NewLine = "\n" });
        Console.SetOut(printed);
        try
        {
            GuideExamples.Run();
        }
        finally
        {
            Console.SetOut(console);
        }

        Is(printed.ToString(), File.ReadAllText("guide.txt"));
    }
}
