// The playground, as a designer uses it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { type TestContext, test } from "node:test";
import { strToU8, unzipSync, zipSync } from "fflate";
import { simulate } from "massforge";
import type { Page } from "playwright-core";
import { downloaded, openFiles, prepend, press, sees, serve, visit } from "./browser.js";
import { DUEL, ENDLESS, inRepository, project, read, recordDuel } from "./support.js";

const url = await serve(inRepository("bindings/web/playground/dist"));
const POWER = "templates.orc.attributes.power";

async function visitWith(
  t: TestContext,
  files: Record<string, string | Uint8Array>,
): Promise<Page> {
  const page = await visit(t, url);
  await sees(page, "#kept", "An example");
  await openFiles(page, files);
  await kept(page);
  return page;
}

const kept = (page: Page) => sees(page, "#kept", "Kept in this browser");
const timeline = (page: Page) =>
  page.frameLocator("#run iframe").locator("canvas").first().waitFor();
const ownWork = (page: Page) =>
  page.locator("optgroup[label='Your work'] option").allTextContents();

async function answer(page: Page, text: string) {
  await page.locator("#dialog input").fill(text);
  await page.keyboard.press("Enter");
}

test("an example plays by itself, and editing it makes a copy that survives a reload", async (t) => {
  const page = await visit(t, url);
  await timeline(page);
  await sees(page, "#verdict", "No problems");
  await page.frameLocator("#run iframe").getByRole("link", { name: /held/ }).click();
  await timeline(page);
  await press(page, "Combat log");
  await sees(page, "#run pre", "Aldric");

  await page.getByLabel("Project", { exact: true }).selectOption({ label: "arena" });
  await sees(page, "#run .outcome", /checks held/);
  await prepend(page, "not = [valid\n");
  await sees(page, "#run .stale", "Edited since");
  await kept(page);
  await page.reload();
  await sees(page, ".cm-line", "not = [valid");
  await sees(page, "#verdict", "error");
  assert.deepEqual(await ownWork(page), ["my arena"]);
  await page.getByLabel("Project", { exact: true }).selectOption({ label: "arena" });
  await sees(page, "#verdict", "No problems");
});

test("mistakes, warnings and failed checks are underlined where they are", async (t) => {
  const page = await visitWith(t, { "main.toml": DUEL.replace("> 0", "< 0") });
  await page.keyboard.press("Control+Enter");
  await sees(page, "#run .outcome", "1 of 1 check failed");
  await sees(page, ".cm-lintRange-error", "fight_time < 0");

  await prepend(
    page,
    'effects.unused = { duration = "1s", period = "5s", on_pulse = [{ damage = 1 }] }\n',
  );
  await page.locator(".cm-lintRange-warning").first().waitFor();
  await prepend(
    page,
    'effects.x = { text = "🔥🔥", on_apply = [{ damage = "1 + source.powr" }] }\n',
  );
  await sees(page, "#problems", "did you mean `power`?");
  assert.deepEqual(await page.locator(".cm-lintRange-error").allTextContents(), ["powr"]);
});

test("files are made, renamed and deleted, and a problem leads to its file", async (t) => {
  const page = await visitWith(t, { "main.toml": `template_tables = ["data/units.csv"]\n${DUEL}` });
  await sees(page, "#problems", "data/units.csv");
  await press(page, "File actions");
  await press(page, "New file…");
  await answer(page, "units.csv");
  await sees(page, "#files [aria-current=true]", "units.csv");
  await prepend(page, "unit,power\nimp,lots\nrat,1\n");
  await press(page, "File actions");
  await press(page, "Rename file…");
  await answer(page, "data/units.csv");
  await sees(page, "#problems", "data/units.csv:2");
  await page.locator("#files button").first().click();
  await page.locator("#problems button").first().click();
  await page.keyboard.insertText("7");
  await sees(page, ".cm-line", "imp,7");
  await page.locator("#verdict:not(.bad)").waitFor();
  await press(page, "File actions");
  await press(page, "Delete file…");
  await press(page, "Delete");
  await sees(page, "#verdict", "1 error");
});

test("a simulation suggests values, and finds what the package does", async (t) => {
  const page = await visitWith(t, { "main.toml": DUEL });
  await page.locator("#show-sim").click();
  await page.getByLabel("Question").first().selectOption("vary");
  await page.getByLabel("Runs").fill("30");
  await page.locator(`#tunables [value="${POWER}"]`).waitFor({ state: "attached" });
  await page.getByLabel("Number to change").fill(POWER);
  await kept(page);
  await page.reload();
  await page.locator("#show-sim").click();
  await page.getByLabel("Runs").and(page.locator(":not(:placeholder-shown)")).press("Enter");
  await sees(page, "#sim .outcome", "90 runs");
  const { csv } = await simulate(project(DUEL), { runs: 30, vary: [`${POWER}=8,10,13`] });
  assert.equal(String((await downloaded(page, "↓ CSV")).bytes), csv);
});

test("a recording opens with its timeline, and replays under the rules in the editor", async (t) => {
  const page = await visitWith(t, {
    "main.toml": DUEL.replace("source.power * random(1, 3)", "77"),
  });
  await openFiles(page, { "crash.bin": recordDuel() });
  await sees(page, "#run .outcome", "hashes agreed");
  await timeline(page);
  await press(page, "Replay under these rules");
  await press(page, "Combat log");
  await sees(page, "#run pre", "takes 77 damage");
  await openFiles(page, { "notes.rec": "not one" });
  await sees(page, "#run pre", /not a .*recording/);
});

test("an endless run says so and stops, and the editor works meanwhile", async (t) => {
  const page = await visitWith(t, { "main.toml": ENDLESS });
  await page.keyboard.press("Control+Enter");
  await sees(page, "#run .working", /advance.*may be endless/);
  await prepend(page, "wrong = 1\n");
  await sees(page, "#verdict", "1 error");
  await press(page, "Stop");
  await sees(page, "#run .outcome", "Stopped");
});

test("a long simulation shows progress, and Stop ends every worker", async (t) => {
  const page = await visitWith(t, { "main.toml": DUEL });
  await page.locator("#show-sim").click();
  await page.getByLabel("Runs").fill("100000000");
  await page.keyboard.press("Enter");
  await sees(page, "#sim .working", /[1-9][\d,]* of 100,000,000 runs/);
  const ends = page.workers().map((it) => new Promise((resolve) => it.once("close", resolve)));
  assert(ends.length >= 2);
  await press(page, "Stop");
  await Promise.all(ends);
});

test("what is too large or not ours gives a message", async (t) => {
  const page = await visitWith(t, { "main.toml": "# 4567890123456\n".repeat(600_000) });
  await sees(page, "#problems", "8 MiB");
  await openFiles(page, { "bomb.zip": zipSync({ "a.toml": new Uint8Array(65 << 20) }) });
  await sees(page, "#notice", /Cannot open bomb.zip: .* 64 MiB/);
  await openFiles(page, { "photos.zip": zipSync({ "a.png": strToU8("x") }) });
  await sees(page, "#notice", "no `.toml` file");
  assert.deepEqual(await ownWork(page), ["main"]);
});

test("a project is saved byte for byte, and opens again", async (t) => {
  const files = {
    "rules.toml": strToU8(
      '\ufefftemplate_tables = [{ file = "a.csv", encoding = "windows-1252" }]\r\n',
    ),
    "a.csv": Uint8Array.from(Buffer.from("unit,power\r\nbr\xfbl\xe9,3\r\n", "latin1")),
    "fight.toml": strToU8(`include = ["rules.toml"]\n${DUEL}`),
  };
  const page = await visitWith(t, files);
  await press(page, "a.csv");
  await sees(page, "#not-text", "not UTF-8");
  const { name, bytes } = await downloaded(page, "Save");
  const { ".massforge-playground.json": _, ...saved } = unzipSync(Uint8Array.from(bytes));
  assert.deepEqual([name, saved], ["fight.zip", files]);

  const other = await visitWith(t, { [name]: bytes });
  await other.keyboard.press("Control+Enter");
  await timeline(other);
});

test("a link brings the project, keeps its text as text, and replaces nothing", async (t) => {
  const markup = "<img src=x onerror=alert(1)>";
  const sender = await visitWith(t, { [`${markup}.toml`]: `# ünï 🔥\n${DUEL}` });
  await press(sender, "Share");
  const link = await sender.locator("#dialog input").inputValue();

  const page = await visitWith(t, { "mine.toml": DUEL });
  await page.goto(link);
  await sees(page, ".cm-line", "# ünï 🔥");
  await kept(page);
  await page.reload();
  await sees(page, "#files", markup);
  assert.deepEqual(await ownWork(page), [markup, "mine"]);
  await page.goto(link.slice(0, -40));
  await sees(page, "#notice", "cut short");
});

test("a link that was made by the first release opens", async (t) => {
  const page = await visit(t, url + readFileSync("fixtures/link.txt", "utf8").trim());
  await kept(page);
  await page.keyboard.press("Control+Enter");
  await sees(page, "#run .outcome", "4 checks held");
});

test("two tabs that edit one project both keep their work", async (t) => {
  const first = await visitWith(t, { "main.toml": DUEL });
  const second = await first.context().newPage();
  await second.goto(url);
  await kept(second);
  for (const [page, text] of [
    [first, "# one"],
    [second, "# two"],
  ] as const) {
    await prepend(page, text);
    await kept(page);
  }
  await sees(second, "#notice", "Another tab");
  await Promise.all([first.reload(), second.reload()]);
  await Promise.all([sees(first, ".cm-line", /^# one$/), sees(second, ".cm-line", /^# two$/)]);
});

test("a browser that cannot store says so, and the work can still be saved", async (t) => {
  const page = await visitWith(t, { "main.toml": DUEL });
  await page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("the disk is full", "QuotaExceededError");
    };
  });
  await prepend(page, "# precious");
  await sees(page, "#notice", "the disk is full");
  for (const label of ["first fight", "main"]) {
    await page.getByLabel("Project", { exact: true }).selectOption({ label });
  }
  await sees(page, ".cm-line", "# precious");
  assert.equal(String((await downloaded(page, "Save")).bytes), `# precious${DUEL}`);
});

test("the Tab key reaches every control, and leaves the editor", async (t) => {
  const page = await visit(t, url);
  await timeline(page);
  const unreached = await page.evaluateHandle(() => {
    const controls = document.querySelectorAll(
      "button:enabled, input, select, [tabindex='0'], .cm-content",
    );
    const all = new Set([...controls].filter((it) => it.checkVisibility()));
    addEventListener("focusin", ({ target }) => all.delete(target as Element));
    return all;
  });
  const count = await unreached.evaluate((all) => all.size);
  assert(count > 10);
  for (let presses = 0; presses < count; presses++) await page.keyboard.press("Tab");
  assert.deepEqual(await unreached.evaluate((all) => [...all].map((it) => it.outerHTML)), []);
});

test("a narrow screen shows one pane at a time, and nothing overflows it", async (t) => {
  const page = await visit(t, url, { viewport: { width: 340, height: 640 } });
  await sees(
    page,
    ".cm-line",
    read("crates/massforge-cli/src/commands/starter/fight.toml").split("\n")[0],
  );
  for (const [tab, pane] of [
    ["run", "#run"],
    ["sim", "#sim"],
    ["rules", ".source"],
  ]) {
    await page.locator(`#show-${tab}`).click();
    assert.equal(await page.locator("main > section:visible").count(), 1);
    assert.equal(await page.locator(pane).evaluate((it) => it.scrollWidth), 340);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 340);
  }
});
