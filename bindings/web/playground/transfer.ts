// Projects on their way in and out: files, zips and links.

import { fromLink, fromZip, toLink, toZip } from "./archive.js";
import type { Desk } from "./desk.js";
import { ask, download, messageOf, notify } from "./dom.js";
import { checkSize, type Files, isRules, newWork } from "./work.js";

/** A project of one file is saved as that file. */
export function save({ work }: Desk) {
  const only = work.files.size === 1 ? work.files.get(work.main) : undefined;
  if (only) download(work.main.replace(/.*\//, ""), only);
  else download(`${work.title}.zip`, toZip(work));
}

export async function share({ work }: Desk) {
  const value = toLink(work);
  const text = `The link holds the whole project as it is now, in ${value.length.toLocaleString("en")} characters. Nothing is sent to a server.`;
  if ((await ask({ title: "Share a link", text, value, confirm: "Copy" })) === undefined) return;
  await navigator.clipboard.writeText(value);
  notify("The link is copied.");
}

export function openLink(desk: Desk) {
  try {
    const work = fromLink(location.hash);
    if (!work) return;
    desk.adopt(work);
    // Or else a reload would open it again, in front of what the user has made of it.
    history.replaceState(null, "", location.pathname + location.search);
  } catch (failure) {
    notify(
      `This link is cut short or damaged (${messageOf(failure)}). Ask for all of it, or for the file.`,
    );
  }
}

/** Rules or a zip make a new project. Other files join the open one, and the first is named. */
export async function open(desk: Desk, chosen: File[]): Promise<string | undefined> {
  const isZip = (name: string) => /\.zip$/i.test(name);
  if (!chosen.some(({ name }) => isZip(name) || isRules(name))) return add(desk, chosen);
  await explaining(chosen, async () => {
    const files = await read(chosen, new Map());
    const zip = [...files].find(([name]) => isZip(name))?.[1];
    if (zip && files.size > 1) throw new Error("a zip must be opened alone");
    desk.adopt(zip ? fromZip(zip) : newWork(files));
  });
  return undefined;
}

/** Gives the name of the first, unless the user thinks better of it. */
export async function add(desk: Desk, chosen: File[]): Promise<string | undefined> {
  const { work } = desk;
  const files = await explaining(chosen, () => read(chosen, work.files));
  const replaced = [...files.keys()].filter((name) => work.files.has(name));
  const title = `Replace ${replaced.join(", ")}?`;
  if (replaced.length > 0 && (await ask({ title, confirm: "Replace" })) === undefined) return;
  if (files.size === 0 || desk.work !== work) return;
  for (const [name, bytes] of files) work.files.set(name, bytes);
  desk.edited("files", "rules");
  return chosen[0]?.name;
}

async function read(chosen: File[], beside: Files): Promise<Files> {
  const kept = [...beside].filter(([name]) => !chosen.some((file) => file.name === name));
  const sizes = [...chosen.map((file) => file.size), ...kept.map(([, bytes]) => bytes.length)];
  checkSize(
    sizes.length,
    sizes.reduce((sum, size) => sum + size, 0),
  );
  const each = async (file: File) => [file.name, new Uint8Array(await file.arrayBuffer())] as const;
  return new Map(await Promise.all(chosen.map(each)));
}

function explaining<T>(chosen: File[], opening: () => Promise<T>): Promise<T> {
  return opening().catch((cause) => {
    const what = chosen.length === 1 ? chosen[0]?.name : "these files";
    throw new Error(`Cannot open ${what}: ${messageOf(cause)}`, { cause });
  });
}
