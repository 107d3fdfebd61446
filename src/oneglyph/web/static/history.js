// Undo and Redo. Each names the step that it shows, so it never takes back another tab's unseen.

import { call } from "./api.js";
import { $, guarded, tell } from "./ui.js";

const VERBS = { undo: ["Undo", "Undone"], redo: ["Redo", "Redone"] };
let shown = { undo: null, redo: null };
let refreshing = Promise.resolve();

export function refresh() {
  refreshing = refreshing.then(
    guarded(async () => {
      shown = await call("GET", "history");
      for (const [verb, [name]] of Object.entries(VERBS)) {
        const text = shown[verb] ? `${name}: ${shown[verb].description}` : name;
        Object.assign($(`#${verb}`), { textContent: text, title: text, disabled: !shown[verb] });
      }
    }),
  );
  return refreshing;
}

async function replay(verb) {
  await refreshing;
  if (!shown[verb]) return;
  const step = await call("POST", `history/${verb}`, { json: { step: shown[verb].id } });
  tell(`${VERBS[verb][1]}: ${step.description}`);
  dispatchEvent(new CustomEvent("outdated", { detail: step.page }));
}

export const undo = () => replay("undo");
export const redo = () => replay("redo");

$("#undo").onclick = guarded(undo);
$("#redo").onclick = guarded(redo);
addEventListener("changed", refresh);
