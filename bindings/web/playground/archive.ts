// A project as a zip, and that zip as a link. Those that people have kept must always open.

import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { checkSize, type Files, newWork, type Work } from "./work.js";

const MANIFEST = ".massforge-playground.json";
const LINK_PREFIX = "#project=";
/** Half of what Chromium takes. */
const LONGEST_LINK = 1 << 20;

export function toZip({ files, title, main, fields }: Work): Uint8Array {
  const manifest = strToU8(JSON.stringify({ title, main, fields }));
  return zipSync({ ...Object.fromEntries(files), [MANIFEST]: manifest });
}

/** Any zip of a folder of rules will do. */
export function fromZip(zip: Uint8Array): Work {
  let [count, bytes] = [0, 0];
  const entries = unzipSync(zip, {
    filter({ name, originalSize }) {
      if (/[/\\]$|^__MACOSX\/|(^|\/)(\.DS_Store$|\.git\/)/.test(name)) return false;
      bytes += originalSize;
      checkSize(count++, bytes);
      return true;
    },
  });
  const files: Files = new Map(
    Object.entries(entries).map(([name, contents]) => [name.replaceAll("\\", "/"), contents]),
  );
  const manifest = files.get(MANIFEST);
  files.delete(MANIFEST);
  if (!manifest) return newWork(files);
  const { title, main, fields } = JSON.parse(strFromU8(manifest));
  const texts = Object.entries(fields).map(([name, value]) => [name, String(value)]);
  return newWork(files, { title: String(title), main, fields: Object.fromEntries(texts) });
}

export function toLink(work: Work): string {
  const zip = toZip(work);
  if ((zip.length * 4) / 3 > LONGEST_LINK) {
    throw new Error("This project is too large for a link. Save it, and send the file.");
  }
  const code = btoa(strFromU8(zip, true)).replaceAll("+", "-").replaceAll("/", "_");
  return new URL(LINK_PREFIX + code.replaceAll("=", ""), location.href).href;
}

/** It is `undefined` if the address holds no project. */
export function fromLink(hash: string): Work | undefined {
  if (!hash.startsWith(LINK_PREFIX)) return undefined;
  const code = hash.slice(LINK_PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
  return fromZip(strToU8(atob(code), true));
}
