// The Review view: its pages, and adding, exporting and removing them. desk.js edits the open one.

import { call, formOf, stream, url } from "./api.js";
import { openPage } from "./desk.js";
import { batches, choose, example } from "./files.js";
import { addRunes } from "./gallery.js";
import { $, ask, element, guarded, plural, tell, tellErrors, working } from "./ui.js";

const list = $("#page-list");

let isInUse = false;
for (const type of ["keydown", "pointerdown"])
  $("#desk").addEventListener(type, () => (isInUse = true));

export async function show(wanted = undefined) {
  if (await listPages(wanted)) await working("Reading the page", () => openPage(list.value));
}

async function listPages(wanted = list.value) {
  const pages = await call("GET", "pages");
  const title = ({ name, number }) => (number > 1 ? `${name}, page ${number}` : name);
  list.replaceChildren(...pages.map((page) => element("option", { value: page.id }, title(page))));
  $("#no-page").hidden = pages.length > 0;
  for (const part of [list, $("#page-tools"), $("#desk")]) part.hidden = !pages.length;
  if (!pages.length) return false;
  list.value = pages.some(({ id }) => `${id}` === `${wanted}`) ? wanted : pages.at(-1).id;
  history.replaceState(null, "", `#review/${list.value}`);
  return true;
}

export async function receive(files, { kind = $("#page-kind").value } = {}) {
  const query = kind === "crops" ? { crops: true } : { direction: kind };
  const added = [],
    errors = [];
  // The server finishes a file that it has, but not those that are yet to be sent.
  const warn = (event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  isInUse = false;
  await working("Reading", async (report) => {
    const parts = [...batches(files, kind === "crops" ? 1000 : 1)];
    for (const [place, part] of parts.entries()) {
      const progress = (text) =>
        report(
          `Reading ${part[0].path}${text}`,
          parts.length > 1 ? place / parts.length : undefined,
        );
      progress("");
      try {
        for await (const row of stream("POST", "pages", { query, form: formOf({ files: part }) })) {
          if (row.error) errors.push(row.error);
          else added.push(row.id) && progress(`: page ${row.number} is done`);
        }
      } catch (error) {
        errors.push(error.message);
      }
    }
  });
  removeEventListener("beforeunload", warn);
  dispatchEvent(new Event("changed"));
  tellErrors(errors);
  if ($("#review-view").hidden) return;
  // A page on which the user has gone on working stays open.
  if (isInUse) await listPages().then(() => tell(`Added ${plural(added.length, "page")}.`));
  else await show(added[0]);
}

list.onchange = guarded(() => show());
$("#choose-pages").onclick = guarded(async () => {
  const files = await choose();
  if (files) await receive(files);
});
$("#use-example-page").onclick = guarded(async () => {
  // Runes are only added to a gallery that has nothing of the user's own.
  if (!(await call("GET", "gallery")).length) await addRunes();
  await receive([await example("example-page.jpg")], { kind: "ltr" });
});
$("#export").onclick = () => {
  const query = { format: $("#export-format").value, everything: $("#export-all").checked };
  element("a", { href: url(`pages/${list.value}/export`, query), download: "" }).click();
};
$("#remove-page").onclick = guarded(async () => {
  const question = "Remove this page with its corrections? Its examples stay in the gallery.";
  if ((await ask(question, "Remove")) === null) return;
  await call("DELETE", `pages/${list.value}`);
  await show();
});
