// The repository's own examples, and the project that `massforge new` makes.

import { bytesOf, newWork, type Work } from "./work.js";

const EXAMPLES = import.meta.glob<string>("../../../examples/*.toml", {
  query: "?raw",
  import: "default",
  eager: true,
});
const STARTER = import.meta.glob<string>(
  "../../../crates/massforge-cli/src/commands/starter/*.toml",
  { query: "?raw", import: "default", eager: true },
);

function example(texts: [string, string][], given: Partial<Work> = {}): Work {
  const files = new Map(texts.map(([path, text]) => [path.replace(/.*\//, ""), bytesOf(text)]));
  const [, key1, values1] = /^#.* --vary (\S+)=(\S+)/m.exec(texts[0]?.[1] ?? "") ?? [];
  const fields = key1 && values1 ? { question: "vary", key1, values1 } : {};
  const work = newWork(files, { fields, ...given } as Partial<Work>);
  return { ...work, id: `example/${work.title}` };
}

export function starter(): Work {
  return example(Object.entries(STARTER), { title: "first fight" });
}

/** New copies each time. */
export function examples(): Work[] {
  return [starter(), ...Object.entries(EXAMPLES).map((file) => example([file]))];
}
