import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Project, Rules, World } from "massforge";

export function inRepository(path: string): string {
  return join(process.env.REPOSITORY ?? "../../..", path);
}

export function read(path: string): string {
  return readFileSync(inRepository(path), "utf8");
}

export function project(text: string): Project {
  return { main: "main.toml", files: { "main.toml": text } };
}

/** The rules of the golden fight, its constants and its hash, as the engine's own check has them. */
export function golden() {
  const program = read("determinism/src/main.rs");
  const constant = (name: string) => {
    const value = new RegExp(`const ${name}: \\w+ = (.+);`).exec(program)?.[1];
    if (!value) throw new Error(`the golden fight has no ${name}`);
    return value.replaceAll("_", "");
  };
  const product = (name: string) =>
    constant(name)
      .split("*")
      .reduce((all, it) => all * Number(it), 1);
  const fight = {
    toml: read("determinism/src/rules.toml"),
    seed: product("SEED"),
    fighters: product("FIGHTERS"),
    party: product("PARTY"),
    frames: product("FRAMES"),
  };
  return { fight, hash: constant("GOLDEN").replace("0x", "") };
}

export const DUEL = `
attributes = { health = { default = 100, lethal = true }, power = { default = 10 } }
abilities.hit = { targeting = "other", cooldown = "1s", on_execute = [{ damage = "source.power * random(1, 3)" }] }
templates.knight = { abilities = ["hit"], rotation = [{ use = "hit" }], attributes.power = 10 }
templates.orc = { abilities = ["hit"], rotation = [{ use = "hit" }], attributes.power = 10 }

[scenario]
steps = [
  { spawn = "knight", as = "a" },
  { spawn = "orc", as = "b" },
  { fight = { red = "a", blue = "b" }, limit = "1min" },
  { expect = "fight_time > 0" },
]
`;

export const ENDLESS = `
attributes.gold = {}
effects.mine = { duration = "infinite", period = "1ms", on_pulse = [{ add = "gold", amount = "random(-1, 1)" }] }
templates.miner = {}

[scenario]
steps = [
  { spawn = "miner", as = "all", count = 100 },
  { apply = "mine", on = "all" },
  { advance = "10000h" },
]
`;

/** Three seconds of a game of `DUEL`, in which the knight hits once. */
export function recordDuel(): Uint8Array {
  const world = new World(Rules.fromToml(DUEL));
  world.startRecording();
  world.useAbility("hit", world.spawn("knight"), world.spawn("orc"));
  for (let second = 0; second < 3; second++) world.advance(1);
  return world.stopRecording();
}
