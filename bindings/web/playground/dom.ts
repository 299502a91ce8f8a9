// Small parts of the page. Users' text only ever goes in as text nodes.

export function find<T extends HTMLElement = HTMLElement>(
  selector: string,
  within: ParentNode = document,
): T {
  const found = within.querySelector<T>(selector);
  if (!found) throw new Error(`the page has no \`${selector}\``);
  return found;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(onclick: () => void, ...children: (Node | string)[]): HTMLButtonElement {
  return element("button", { type: "button", onclick }, ...children);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** It stays until it is dismissed or replaced. */
export function notify(text: string) {
  find("#notice").hidden = false;
  find("#notice p").textContent = text;
}

/** Gives a button its action, whose failure becomes a notice. */
export function onClick(selector: string, action: () => unknown) {
  const pressed = find(selector);
  pressed.onclick = () => {
    find("#notice").hidden = true;
    pressed.closest<HTMLElement>("[popover]")?.hidePopover();
    reporting(action);
  };
}

export async function reporting(action: () => unknown) {
  try {
    await action();
  } catch (thrown) {
    notify(messageOf(thrown));
  }
}

export interface Question {
  title: string;
  text?: string;
  /** With this, there is a field that starts with it. */
  value?: string;
  confirm: string;
  /** What is wrong with an answer, or nothing. */
  objection?: (answer: string) => string | undefined;
}

/** Gives the field's text, or `undefined` if the user cancels. */
export function ask(question: Question): Promise<string | undefined> {
  const dialog = find<HTMLDialogElement>("#dialog");
  const input = find<HTMLInputElement>("input", dialog);
  find("h2", dialog).textContent = question.title;
  find("p", dialog).textContent = question.text ?? "";
  find("[type=submit]", dialog).textContent = question.confirm;
  find("[type=button]", dialog).onclick = () => dialog.close();
  input.hidden = input.disabled = question.value === undefined;
  input.value = question.value ?? "";
  const validate = () => input.setCustomValidity(question.objection?.(input.value.trim()) ?? "");
  input.oninput = validate;
  validate();
  dialog.returnValue = "";
  dialog.showModal();
  input.select();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? input.value.trim() : undefined);
  });
}

export function pickFiles(): Promise<File[]> {
  const picker = find<HTMLInputElement>("#picker");
  picker.value = "";
  picker.click();
  return new Promise((resolve) => {
    picker.onchange = () => resolve([...(picker.files ?? [])]);
  });
}

export function download(name: string, contents: string | Uint8Array) {
  const blob = new Blob([contents as BlobPart], { type: "application/octet-stream" });
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
