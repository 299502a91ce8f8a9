// The calls of the golden fight. It imports nothing, so that Node and a browser can both run it.

import type * as Massforge from "massforge";

export interface Fight {
  toml: string;
  seed: number;
  fighters: number;
  party: number;
  frames: number;
}

export function play({ Rules, World }: typeof Massforge, fight: Fight): string {
  const rules = Rules.fromToml(fight.toml);
  const { abilities } = rules;
  const world = new World(rules, fight.seed);
  world.dilation = 1.000003;
  world.autoLanding = true;
  for (let frame = 0; frame < fight.frames; frame++) {
    world.spawnBatch("duelist", Math.max(fight.fighters - world.entityCount, 0));
    const all = world.entities();
    const ability = abilities[Math.floor(frame / 11) % abilities.length];
    const [caster, target] = [frame, Math.floor((frame * 7) / 5)];
    world.queueUse(ability, all[caster % fight.fighters], all[target % fight.fighters]);
    if (frame === fight.frames / 2) world.load(world.save());
    const party = world.entities().slice(0, fight.party);
    world.setAreas(() => party);
    if (frame % 5 === 0) world.tick(1 / 24);
    else world.advance(1 / 24);
  }
  return world.stateHash();
}
