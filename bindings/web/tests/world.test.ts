import assert from "node:assert/strict";
import { test } from "node:test";
import * as massforge from "massforge";
import { type Entity, MassforgeError, Rules, World } from "massforge";
import { play } from "./golden.js";
import { golden, read } from "./support.js";

const TOML = `
host = { functions = { distance = 0 }, actions = ["push"] }
attributes = { health = { default = 100, lethal = true }, power = { default = 10 } }
damage.fire = {}
effects.rage = { duration = "4s", tags = ["state.angry"], modifiers = [{ attribute = "power", percent = 50 }], text = "Power is {owner.power}" }
effects.blast.on_apply = [{ damage = "30 - distance()", on = "area:near", shape.radius = 4 }, { call = "push", inputs.force = 2 }]
abilities.bolt = { targeting = "other", cast = "1s", cooldown = "4s", inputs.level = 1, on_execute = [{ damage = "10 * input.level" }] }
templates.mage = { abilities = ["bolt"] }
`;
const rules = Rules.fromToml(TOML);

function duel(): [World, Entity, Entity] {
  const world = new World(rules);
  return [world, world.spawn("mage"), world.spawn("mage", { key: 2n ** 63n + 1n })];
}

test("the golden fight ends in the golden hash", () => {
  const { fight, hash } = golden();
  assert.equal(play(massforge, fight), hash);
});

test("an event has names, handles and its cause", () => {
  const [world, hero, rival] = duel();
  world.recordEvents(["damaged", "died"]);
  assert.deepEqual(world.perform({ damage: 120.5, kind: "fire" }, rival, hero), {
    ok: true,
    amount: 100,
  });
  const [hit, death, ...rest] = world.drainEvents();
  const parties = { time: 0, entity: rival, entityKey: 2n ** 63n + 1n, other: hero };
  const amounts = { amount: 100, absorbed: 0, overkill: 20.5, labels: [] };
  assert.deepEqual(hit, { type: "damaged", id: hit.id, kind: "fire", ...parties, ...amounts });
  assert.deepEqual(death, { type: "died", id: death.id, cause: hit.id, ...parties });
  assert.deepEqual([rest, world.drainEvents(), world.isAlive(rival)], [[], [], false]);
});

test("a use is refused by value, and a queued one can be followed", () => {
  const [world, hero, rival] = duel();
  const ticket = world.queueUse("bolt", hero, rival, { level: 3 });
  assert.deepEqual(world.ticket(ticket), { state: "pending" });
  world.advance(0.5);
  assert.deepEqual(world.useAbility("bolt", hero, rival), { ok: false, refusal: "busy" });
  assert.deepEqual(world.advance(1.5), { elapsed: 1.5, banked: 0, outOfBudget: false });
  assert.equal(world.ticket(ticket)?.state, "completed");
  assert.equal(world.whyUnusable("bolt", hero, rival), "cooldown");
  assert.deepEqual(world.cooldown(hero, "bolt"), { remaining: 3, total: 4 });
  assert.deepEqual(world.actionBar(hero, rival)[0].blockers, [{ kind: "cooldown" }]);
  assert.equal(world.attribute(rival, "health"), 70);

  const withdrawn = world.queue({ damage: 5 }, rival);
  world.cancelTicket(withdrawn);
  assert.deepEqual(world.ticket(withdrawn), { state: "cancelled", reason: "withdrawn" });
});

test("an effect shows in each query", () => {
  const [world, hero] = duel();
  world.perform({ apply: "rage" }, hero);
  assert.deepEqual([world.stacks(hero, "rage"), world.hasTag(hero, "state")], [1, true]);
  assert.equal(world.evaluate("owner.power * 2", hero), 30);
  assert.equal(world.tooltip("effect", "rage", hero), "Power is 15");
  assert.deepEqual(world.explain(hero, "power")?.modifiers, [
    { effect: "rage", operation: "percent", amount: 50, beaten: false, overridden: false },
  ]);
  assert.deepEqual(world.buffBar(hero)[0].duration, { remaining: 4, total: 4 });
  assert.equal(world.inspect(hero)?.template, "mage");
});

test("a stale handle, or another world's, is nobody", () => {
  const [[world, hero, rival], [, stranger]] = [duel(), duel()];
  world.despawn(rival);
  assert.deepEqual([...world.attributeBatch([hero, rival, stranger], "health")], [100, NaN, NaN]);
  assert.throws(() => world.despawn(stranger), { name: "MassforgeError", refusal: "stale" });
});

test("a save, a checkpoint and new rules keep the state", () => {
  const [world, hero] = duel();
  world.perform({ apply: "rage" }, hero);
  const [hash, save, checkpoint] = [world.stateHash(), world.save(), world.checkpoint()];
  world.advance(9);
  assert.notEqual(world.stateHash(), hash);
  world.rollback(checkpoint);
  assert.equal(world.stateHash(), hash);

  const loaded = new World(rules);
  assert.deepEqual(loaded.load(save), []);
  assert.equal(loaded.stateHash(), hash);
  assert.equal(loaded.keyOf(loaded.entityWithKey(2n ** 63n + 1n) as Entity), 2n ** 63n + 1n);

  const calm = Rules.fromToml(TOML.replace("effects.rage", "effects.fury"));
  assert.throws(() => world.reloadRules(calm), /rage/);
  assert.match(world.reloadRules(calm, { dropMisfits: true }).join(), /rage/);
  assert.equal(world.attribute(hero, "power"), 10);
});

test("the game answers for areas, functions and actions", () => {
  const [world, hero, rival] = duel();
  const pushes: unknown[] = [];
  world.setAreas((area, { target }) => (area === "near" && target === hero ? [rival] : []));
  world.defineFunction("distance", ({ target }) => (target === rival ? 5 : 0));
  world.defineAction("push", (_, inputs) => pushes.push(inputs));
  world.perform({ apply: "blast" }, hero);
  assert.deepEqual([world.attribute(rival, "health"), pushes], [75, [{ force: 2 }]]);
});

test("a projectile hits where the game says, or lands by itself", () => {
  const [world, hero, rival] = duel();
  world.setAreas((_, { place, shape }) => (place?.x === 1.5 && shape.radius === 4 ? [rival] : []));
  world.recordEvents(["launched"]);
  world.perform({ launch: "blast" }, { place: { x: 9, y: 2 } }, hero);
  const [launch] = world.drainEvents();
  assert(launch.type === "launched");
  assert.deepEqual(launch.place, { x: 9, y: 2, z: 0 });
  assert(world.deliver(launch.payload, { entity: hero, place: { x: 1.5, y: 2 } }).ok);
  assert.equal(world.attribute(rival, "health"), 70);
  world.release(launch.payload);
  assert(!world.deliver(launch.payload, rival).ok);

  world.autoLanding = true;
  world.perform({ launch: "rage", flight: 1 }, rival, hero);
  world.advance(1);
  assert.equal(world.stacks(rival, "rage"), 1);
});

test("a callback's exception comes out of the call, and the world goes on", () => {
  const [world, hero] = duel();
  world.defineFunction("distance", () => {
    throw new SyntaxError("mine");
  });
  assert.throws(() => world.evaluate("distance()"), new SyntaxError("mine"));
  world.defineFunction("distance", () => world.time);
  assert.throws(() => world.evaluate("distance()"), /recursive use/);
  world.advance(1);
  assert.deepEqual([world.time, world.attribute(hero, "health")], [1, 100]);
});

test("bad input is an error that names the cause, and changes nothing", () => {
  const [world, hero] = duel();
  const hash = world.stateHash();
  const cases: [() => unknown, RegExp][] = [
    [() => world.spawn("mag"), /unknown template `mag`.*`mage`/],
    [() => world.spawnBatch("mage", -1), /the count must be a whole number/],
    [() => world.spawnBatch("mage", 2 ** 32 + 1), /entit/],
    [() => world.perform({ damage: NaN }, hero), /`damage` is NaN/],
    [() => world.perform({ damage: "1 +" }, hero), /formula/],
    // @ts-expect-error: the types know the verbs
    [() => world.perform({ damge: 1 }, hero), /damge/],
    // @ts-expect-error: and the events
    [() => world.recordEvents(["dead"]), /dead/],
    // @ts-expect-error: and that a number is no entity
    [() => world.attribute(3, "health"), /is not an entity/],
    [() => world.advance(-1), /negative/],
    [() => world.advance(Infinity), /finite/],
    [() => world.load(new Uint8Array([1, 2, 3])), /save/],
    [() => new World(rules, 2 ** 53), /the seed/],
    [() => Rules.fromProject({ main: "a.toml", files: {} }), /`a.toml` is not among the files/],
  ];
  for (const [call, message] of cases) assert.throws(call, { name: "MassforgeError", message });
  assert.equal(world.stateHash(), hash);
});

test("a mistake in the rules has its place", () => {
  const wrong = () => Rules.fromToml('\neffects.a.on_apply = [{ apply = "nope" }]');
  assert.throws(wrong, (error: unknown) => {
    assert(error instanceof MassforgeError);
    const [{ code, location }] = error.diagnostics;
    assert.deepEqual(
      [code, location?.line, location?.column, location?.length],
      ["unknown", 2, 33, 6],
    );
    return true;
  });
});

test("the deepest chain that rules may ask for fits the stack", () => {
  const world = new World(
    Rules.fromToml(`
      limits.chain_depth = 256
      attributes.count = {}
      effects.echo.on_apply = [{ add = "count", amount = 1 }, { apply = "echo", when = "owner.count < 999" }]
      templates.cave = {}`),
  );
  const cave = world.spawn("cave");
  world.perform({ apply: "echo" }, cave);
  assert.equal(world.attribute(cave, "count"), 256);
});

test("the package has the version of the engine", () => {
  const { version } = JSON.parse(read("bindings/web/package.json"));
  assert.equal(version, /^version = "(.+)"/m.exec(read("Cargo.toml"))?.[1]);
});
