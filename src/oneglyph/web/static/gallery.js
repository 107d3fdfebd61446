// The Gallery view: add, rename and remove examples.

import { call, formOf, url } from "./api.js";
import { batches, choose, example } from "./files.js";
import { refresh, undo } from "./history.js";
import { Pad } from "./pad.js";
import {
  $,
  ask,
  button,
  element,
  guarded,
  plural,
  tell,
  tellErrors,
  thumbnail,
  working,
} from "./ui.js";

const RUNES = "fehu uruz thurisaz ansuz raido gebo wunjo algiz tiwaz othala";
const MOST_TILES = 120,
  MOST_THUMBNAILS = 6;

const form = $("#add-drawing"),
  labelField = form.elements.label,
  pad = new Pad($(".pad", form));
let labels = [];

export async function show() {
  labels = await call("GET", "gallery");
  render();
}

export async function receive(files, { isPasted = false } = {}) {
  // A pasted picture is called image.png, which is no label.
  const label =
    labelField.value || (isPasted ? await ask("Label of the pasted picture", "Add", "") : "");
  if (label !== null) await add(files, label);
}

export async function addRunes() {
  await addSheet(await example("example-sheet.png"), RUNES);
}

async function add(files, label) {
  const rows = [];
  await working("Adding", async (report) => {
    // The server gives the labels, and checks a key best when it sees all of it.
    for (const batch of batches(files, 990)) {
      const form = formOf({ files: [...batch, ...(label ? [] : (files.notes ?? []))], label });
      rows.push(
        ...(await call("POST", "gallery/examples", { form }).catch((error) => [
          { error: error.message },
        ])),
      );
      report(`Adding ${plural(files.length, "picture")}`, rows.length / files.length);
    }
  });
  await summarise(rows);
  return rows.every((row) => !row.error);
}

async function addSheet(file, labelsInOrder) {
  const form = formOf({ file, labels: labelsInOrder });
  await summarise(
    await working("Cutting the sheet", () => call("POST", "gallery/sheet", { form })),
  );
}

async function summarise(rows) {
  const added = rows.filter((row) => row.added),
    errors = rows.map((row) => row.error).filter(Boolean);
  const twin = added.find((row) => row.resembles),
    known = rows.length - added.length - errors.length;
  tellErrors(errors);
  if (added.length || known) {
    tell(
      `Added ${plural(added.length, "example")}.` +
        (known ? ` ${known} there already.` : "") +
        (twin ? ` One of “${twin.label}” looks just like one of “${twin.resembles}”.` : ""),
    );
  }
  await show();
}

function render() {
  const wanted = $("#label-filter").value.toLowerCase();
  const found = labels.filter(({ label }) => label.toLowerCase().includes(wanted));
  const total = labels.reduce((sum, each) => sum + each.examples, 0);
  $("#first-step").hidden = labels.length > 0;
  $("#label-tools").hidden = !labels.length;
  $("#label-count").textContent =
    `${plural(labels.length, "label")}, ${plural(total, "example")}` +
    (found.length > MOST_TILES ? ` (the first ${MOST_TILES} are shown)` : "");
  $("#labels").replaceChildren(...found.slice(0, MOST_TILES).map(tile));
}

function tile({ label }) {
  const pictures = element("div", { className: "row" });
  guarded(async () => {
    const examples = await call("GET", "gallery/examples", { query: { label } });
    const list = (most) => {
      pictures.replaceChildren(...examples.slice(0, most).map(exampleTile));
      if (examples.length > most)
        pictures.append(button(`${examples.length - most} more`, () => list(most + 100)));
    };
    list(MOST_THUMBNAILS);
  })();
  const actions = element(
    "div",
    { className: "row" },
    button("Rename", () => rename(label), { ariaLabel: `Rename ${label}` }),
    button("Remove", () => remove({ label }, `“${label}”`), { ariaLabel: `Remove ${label}` }),
  );
  return element("li", { className: "card" }, element("strong", {}, label), pictures, actions);
}

function exampleTile({ id, label, name }) {
  const removal = () => remove({ label, example: id }, `an example of “${label}”`);
  return element(
    "span",
    { className: "example", title: name },
    thumbnail(url(`gallery/examples/${id}/picture`)),
    button("×", removal, { ariaLabel: `Remove this example of ${label}` }),
  );
}

async function rename(old) {
  const name = await ask(`New label for “${old}”`, "Rename", old);
  if (name === null || name === old) return;
  const merge = labels.some(({ label }) => label === name);
  if (merge && (await ask(`“${name}” exists. Merge “${old}” into it?`, "Merge")) === null) return;
  await call("POST", "gallery/rename", { json: { old, new: name, merge } });
  await changed(`Renamed “${old}” to “${name}”.`);
}

async function remove(query, what) {
  await call("DELETE", "gallery/examples", { query });
  await changed(`Removed ${what}.`);
}

async function changed(message) {
  tell(message, { undo });
  await Promise.all([show(), refresh()]);
  $("#undo").focus({ preventScroll: true }); // The button that was pressed is gone.
}

form.onsubmit = guarded(async (event) => {
  event.preventDefault();
  if (pad.isEmpty) throw new Error("Draw the symbol first.");
  if (await add([await pad.picture()], labelField.value)) {
    pad.clear();
    labelField.value = "";
  }
});
$(".clear", form).onclick = () => pad.clear();
$("#label-filter").oninput = render;
$("#use-examples").onclick = guarded(addRunes);
for (const [id, folder] of Object.entries({ "#choose-examples": false, "#choose-folder": true })) {
  $(id).onclick = guarded(async () => {
    const files = await choose({ folder });
    if (files?.length === 0) throw new Error("There are no pictures in that folder.");
    if (files) await receive(files);
  });
}
$("#choose-sheet").onclick = guarded(async () => {
  const files = await choose({ multiple: false });
  const question =
    "The sheet's labels in reading order, with spaces between: one for each symbol, or for each line";
  const labelsInOrder = files && (await ask(question, "Add", ""));
  if (labelsInOrder) await addSheet(files[0], labelsInOrder);
});
