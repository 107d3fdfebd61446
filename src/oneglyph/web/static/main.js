// Switch between the views, and hand dropped or pasted files to the one that is shown.

import { transferred } from "./files.js";
import * as gallery from "./gallery.js";
import { refresh } from "./history.js";
import * as review from "./review.js";
import * as trial from "./try.js";
import { $, guarded } from "./ui.js";

const views = new Map(Object.entries({ gallery, try: trial, review }));
let shown;

const show = guarded(async (page) => {
  const [wanted, detail] = location.hash.slice(1).split("/");
  const name = views.has(wanted) ? wanted : "gallery";
  for (const each of views.keys()) {
    $(`#${each}-view`).hidden = each !== name;
    $(`nav a[href="#${each}"]`).ariaCurrent = each === name ? "page" : null;
  }
  shown = views.get(name);
  await Promise.all([shown.show(page ?? detail), refresh()]);
});

const receive = guarded(async (event, transfer, isPasted) => {
  if (!transfer.types.includes("Files")) return;
  event.preventDefault();
  const files = await transferred(transfer);
  if (!files.length) throw new Error("There are no pictures in that folder.");
  await shown.receive(files, { target: event.target, isPasted });
});

addEventListener("hashchange", () => show());
addEventListener("outdated", (event) => show(event instanceof CustomEvent ? event.detail : null));
addEventListener("paste", (event) => receive(event, event.clipboardData, true));
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  receive(event, event.dataTransfer, false);
});
show();
