// The installed package in a page, with no bundler.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { simulate } from "massforge";
import { serve, visit } from "./browser.js";
import { DUEL, golden, project } from "./support.js";

const imports = { massforge: "./node_modules/massforge/dist/browser.js" };
writeFileSync("index.html", `<script type="importmap">${JSON.stringify({ imports })}</script>`);
const url = await serve(process.cwd());

test("the golden fight ends in the golden hash in a browser", async (t) => {
  const { fight, hash } = golden();
  const page = await visit(t, url);
  const played = await page.evaluate(
    async (fight) => (await import("./golden.js")).play(await import("massforge"), fight),
    fight,
  );
  assert.equal(played, hash);
});

test("a browser's workers find what Node's do", async (t) => {
  const page = await visit(t, url);
  const findings = await page.evaluate(
    async (duel) => (await import("massforge")).simulate(duel, { runs: 40 }, { workers: 3 }),
    project(DUEL),
  );
  assert.deepEqual(findings, await simulate(project(DUEL), { runs: 40 }, { workers: 1 }));
});
