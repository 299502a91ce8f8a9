// A project as the playground holds and stores it. Add fields only if old records can lack them.

import type { Project } from "massforge";

export type Files = Map<string, Uint8Array>;

export interface Work {
  /** An example's begins with `example/`, until its first edit. */
  id: string;
  title: string;
  main: string;
  /** Bytes, so that a file which is not edited stays exactly as it came. */
  files: Files;
  /** What is typed in the forms, by the fields' names. */
  fields: Record<string, string>;
  /** Counts the times that it was stored, to notice another tab's edits. */
  revision: number;
  storedAt: number;
}

/** Twice what the engine reads, which leaves room for a recording. */
const MOST_BYTES = 64 << 20;
const MOST_FILES = 500;

export function newId(): string {
  return crypto.getRandomValues(new BigUint64Array(2)).join("-");
}

/** It starts from the first file with a scenario, or else the first with rules. */
export function newWork(files: Files, given: Partial<Work> = {}): Work {
  const rules = [...files].filter(([name]) => isRules(name));
  const hasScenario = (bytes: Uint8Array) => /^[ \t]*\[*scenario\b/m.test(textOf(bytes) ?? "");
  const main = given.main ?? (rules.find(([, bytes]) => hasScenario(bytes)) ?? rules[0])?.[0];
  if (main === undefined || !files.has(main)) throw new Error("it has no `.toml` file of rules");
  const title = main.replace(/^.*\/|\.toml$/gi, "");
  return { id: newId(), title, fields: {}, revision: 0, storedAt: 0, ...given, main, files };
}

export function isRules(name: string): boolean {
  return /\.toml$/i.test(name);
}

/** Games name theirs as they like, so the first bytes count too. */
export function isRecording(name: string, bytes: Uint8Array | undefined): boolean {
  return (
    /\.rec$/i.test(name) || String.fromCharCode(...(bytes?.subarray(0, 4) ?? [])) === "\x89MFR"
  );
}

export function isExample(work: Work): boolean {
  return work.id.startsWith("example/");
}

export function projectOf(work: Work): Project {
  const files = [...work.files].filter(([name, bytes]) => !isRecording(name, bytes));
  return { main: work.main, files: Object.fromEntries(files) };
}

export function checkSize(files: number, bytes: number) {
  if (files > MOST_FILES) throw new Error(`a project holds up to ${MOST_FILES} files`);
  if (bytes > MOST_BYTES) throw new Error(`a project holds up to ${MOST_BYTES >> 20} MiB`);
}

/** It is `undefined` for what an edit would damage: a workbook, or a sheet in a legacy encoding. */
export function textOf(bytes: Uint8Array): string | undefined {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  try {
    const text = new TextDecoder(encoding ?? "utf-8", { fatal: true }).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

/** A file that had a byte order mark keeps one, which Excel needs to read UTF-8. */
export function bytesOf(text: string, before?: Uint8Array): Uint8Array {
  const hadMark = /^(239,187,191|255,254|254,255)/.test(before?.subarray(0, 3).join() ?? "");
  return new TextEncoder().encode(hadMark ? `\ufeff${text}` : text);
}
