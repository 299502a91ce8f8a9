import assert from "node:assert/strict";
import { test } from "node:test";
import { strToU8, zipSync } from "fflate";
import { check, type Progress, replay, run, simulate, tunables } from "massforge";
import { DUEL, ENDLESS, project, recordDuel } from "./support.js";

const duel = project(DUEL);
const POWER = "templates.orc.attributes.power";

test("a check follows includes, and reads sheets as they are saved", async () => {
  const sheet = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");
  const files = {
    "main.toml": 'include = ["data/units.toml"]\nattributes.power = {}',
    "data/units.toml": 'template_tables = ["units.csv"]',
    "data/units.csv": sheet("unit;power\r\norc;12\r\n"),
  };
  assert.deepEqual(
    (await check({ main: "main.toml", files })).filter((it) => it.severity === "error"),
    [],
  );
  files["data/units.csv"] = sheet("unit;power\r\norc;lots\r\nimp;3\r\n");
  const [{ severity, location }] = await check({ main: "main.toml", files });
  assert.deepEqual([severity, location?.file, location?.line], ["error", "data/units.csv", 2]);
});

test("a workbook is read", async () => {
  const cell = (text: string) => `<c t="inlineStr"><is><t>${text}</t></is></c>`;
  const link = (type: string, target: string) =>
    `<Relationships><Relationship Id="r" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/${type}" Target="${target}"/></Relationships>`;
  const parts = {
    "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/units.xml"),
    "xl/workbook.xml":
      '<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="Units" sheetId="1" r:id="r"/></sheets></workbook>',
    "xl/worksheets/units.xml": `<worksheet><sheetData><row>${cell("unit")}${cell("power")}</row><row>${cell("imp")}<c><v>7</v></c></row></sheetData></worksheet>`,
  };
  const steps = '[{ spawn = "imp", as = "a" }, { expect = "a.power", is = 7 }]';
  const { main, files } = project(
    `template_tables = ["units.xlsx"]\nattributes.power = {}\nscenario.steps = ${steps}`,
  );
  files["units.xlsx"] = zipSync(
    Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])),
  );
  assert.ok((await run({ main, files })).passed);
});

test("a run gives its checks, log and report, on the seed and the values that are asked for", async () => {
  const [first, again, other, rigged] = await Promise.all([
    run(duel, { seed: 1 }),
    run(duel, { seed: 1n }),
    run(duel, { seed: 2 }),
    run(duel, { set: [`${POWER}=1000`] }),
  ]);
  assert.deepEqual([first.passed, first.checks], [true, 1]);
  assert.match(first.report, /^<!DOCTYPE html>.*main\.toml/);
  assert.equal(first.log, again.log);
  assert.notEqual(first.log, other.log);
  assert.deepEqual([rigged.passed, rigged.failed], [false, 1]);
  assert.deepEqual(
    rigged.diagnostics.map((it) => it.location?.line),
    [12],
  );
  await assert.rejects(run(duel, { set: ["effects.nope=1"] }), { name: "MassforgeError" });
});

test("the findings do not depend on the number of workers", async () => {
  const study = { runs: 60, seed: 2n ** 64n - 30n, vary: [`${POWER}=5,10,20`] };
  const reports: Progress[] = [];
  const alone = await simulate(duel, study, { workers: 1 });
  const pooled = await simulate(duel, study, { workers: 3, onProgress: (it) => reports.push(it) });
  assert.deepEqual(pooled, alone);
  assert.equal(JSON.parse(alone.json).variants.length, 3);
  assert.deepEqual(reports.at(-1), { done: 180, total: 180 });
  assert(reports.every(({ done }, place) => done >= (reports[place - 1]?.done ?? 0)));
});

test("each question is answered", async () => {
  const answer = async (study: object) =>
    JSON.parse((await simulate(duel, { runs: 40, ...study })).json);
  const { solution } = await answer({ solve: `${POWER}=2..40`, for: "red=50%" });
  assert(Math.abs(solution.value - 10) < 2, `equals are a fair match, not ${solution.value}`);
  assert.equal((await answer({ weights: [`${POWER}=+1`], for: "red" })).weights[0].key, POWER);
  assert.ok((await answer({ roundRobin: ["knight", "orc"] })).round_robin);
  await assert.rejects(answer({ vary: ["a=1"], solve: "a=1..2" }), /only one of/);
  await assert.rejects(answer({ run: 1 }), /unknown field `run`/);
  await assert.rejects(answer({ vary: [`${POWER}=1,nonsense`] }), /nonsense/);
  await assert.rejects(simulate(duel, {}, { workers: 0 }), /`workers` must be/);
});

test("an endless job stops when it is told to", async () => {
  const stop = new AbortController();
  const onProgress = ({ step }: Progress) => step?.includes("advance") && stop.abort("enough");
  await assert.rejects(run(project(ENDLESS), { signal: stop.signal, onProgress }), /enough/);
  const signal = AbortSignal.timeout(2000);
  await assert.rejects(simulate(project(ENDLESS), { measure: ["t=time"] }, { signal }), {
    name: "TimeoutError",
  });
});

test("a world too large for memory is an error", async () => {
  const attributes = Array.from({ length: 30 }, (_, place) => `attributes.a${place} = {}`);
  const steps = 'scenario.steps = [{ spawn = "ant", as = "all", count = 16000000 }]';
  const huge = project([...attributes, "templates.ant = {}", steps].join("\n"));
  await assert.rejects(run(huge), { name: "MassforgeError", message: /memory/ });
});

test("the numbers of the rules are listed by key", async () => {
  const found = new Map((await tunables(duel)).map(({ key, value }) => [key, value]));
  assert.deepEqual([found.get(POWER), found.get("abilities.hit.cooldown")], [10, 1]);
});

test("a recording replays: as it was, under other rules, and as far as it is whole", async () => {
  const recording = recordDuel();
  const replayed = await replay(recording);
  assert.deepEqual([replayed.passed, replayed.remarks], [true, []]);
  assert.match(replayed.verdict, /^6 commands replayed to 3s, and \d hashes agreed/);
  const under = project(DUEL.replace("source.power * random(1, 3)", "77"));
  assert.match((await replay(recording, { under })).log, /takes 77 damage/);
  assert.match((await replay(recording.slice(0, -3))).remarks.join(), /cut short/);
  await assert.rejects(replay(strToU8("hello")), { name: "MassforgeError", message: /recording/ });
});
