// Chromium, and pages served on localhost.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, type TestContext } from "node:test";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { preview } from "vite";

/** The tests' WebAssembly is unoptimised, and their machine may be busy. */
const PATIENCE_MS = 180_000;

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

/** Serves a folder as it is, and under a path, as a static host may. */
export async function serve(outDir: string): Promise<string> {
  const server = await preview({
    configFile: false,
    appType: "mpa",
    base: "/some/folder/",
    build: { outDir },
    logLevel: "error",
    preview: { host: "127.0.0.1", port: 0 },
  });
  after(() => server.close());
  return String(server.resolvedUrls?.local[0]);
}

/** A new user's visit. It fails the test if a page throws, or asks another host for anything. */
export async function visit(
  test: TestContext,
  url: string,
  options: BrowserContextOptions = {},
): Promise<Page> {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  const faults: unknown[] = [];
  context.setDefaultTimeout(PATIENCE_MS);
  context.on("weberror", (thrown) => faults.push(thrown.error()));
  context.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url());
  });
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

export function press(page: Page, name: string): Promise<void> {
  return page.getByRole("button", { name, exact: true }).last().click();
}

export function sees(page: Page, selector: string, hasText: string | RegExp): Promise<void> {
  return page.locator(selector, { hasText }).first().waitFor();
}

export async function openFiles(page: Page, files: Record<string, string | Uint8Array>) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, "Open…")]);
  const each = Object.entries(files).map(([name, contents]) => {
    return { name, mimeType: "application/octet-stream", buffer: Buffer.from(contents) };
  });
  await chooser.setFiles(each);
}

export async function downloaded(
  page: Page,
  button: string,
): Promise<{ name: string; bytes: Buffer }> {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return { name: file.suggestedFilename(), bytes: await readFile(await file.path()) };
}

/** Types at the top of the file on show. */
export async function prepend(page: Page, text: string) {
  await page.locator(".cm-content").focus();
  await page.keyboard.press("Control+Home");
  await page.keyboard.insertText(text);
}
