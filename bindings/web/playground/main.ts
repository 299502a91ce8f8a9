import { Desk } from "./desk.js";
import { ask, find, onClick, pickFiles, reporting } from "./dom.js";
import { starter } from "./examples.js";
import { Jobs } from "./jobs.js";
import { Layout } from "./layout.js";
import { Source } from "./source.js";
import { add, open, openLink, save, share } from "./transfer.js";
import { isRecording } from "./work.js";

const desk = new Desk();
const layout = new Layout();
const source = new Source(desk);
const jobs = new Jobs(desk, source, layout);

function reveal(file: string | undefined) {
  layout.show("rules");
  if (file === undefined) return;
  source.show(file);
  if (isRecording(file, desk.work.files.get(file))) jobs.replay(file);
}

const projects = find<HTMLSelectElement>("#projects");
projects.onchange = () => reporting(() => desk.choose(projects.value));

onClick("#new-project", () => desk.adopt({ ...starter(), title: "untitled" }));
onClick("#rename-project", async () => {
  const title = await ask({ title: "Rename project", value: desk.work.title, confirm: "Rename" });
  if (!title) return;
  // An example becomes a copy first, which would change the title.
  desk.edited();
  desk.work.title = title;
  desk.edited();
});
onClick("#delete-project", async () => {
  const question = { title: `Delete ${desk.work.title}?`, text: "This cannot be undone." };
  if ((await ask({ ...question, confirm: "Delete" })) !== undefined) await desk.deleteProject();
});
onClick("#open", async () => reveal(await open(desk, await pickFiles())));
onClick("#add-files", async () => reveal(await add(desk, await pickFiles())));
onClick("#save", () => save(desk));
onClick("#share", () => share(desk));
onClick("#notice button", () => {});

// These capture, to come before the editor's own keys and drops.
addEventListener(
  "keydown",
  (event) => {
    const action = { Enter: () => layout.go(), s: () => save(desk) }[event.key];
    if (!action || !(event.ctrlKey || event.metaKey) || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    reporting(action);
  },
  true,
);
addEventListener("dragover", (event) => {
  if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
});
addEventListener(
  "drop",
  (event) => {
    const dropped = [...(event.dataTransfer?.files ?? [])];
    if (dropped.length === 0) return;
    event.preventDefault();
    event.stopPropagation();
    reporting(async () => reveal(await open(desk, dropped)));
  },
  true,
);

await desk.resume();
openLink(desk);
addEventListener("hashchange", () => openLink(desk));
