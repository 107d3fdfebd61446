// The open page: selecting its symbols and correcting them.

import { call, url } from "./api.js";
import { redo, undo } from "./history.js";
import { showInspector, showSelection, showTranscript } from "./panels.js";
import { byDoubt, halves, joined, symbolAt } from "./symbols.js";
import { $, element, guarded, tell, working } from "./ui.js";
import { Viewer } from "./viewer.js";

const canvas = $("#viewer canvas"),
  labelField = $("#relabel").elements.label;
let page = null,
  chosen = [],
  isSplitting = false;
const skipped = new Set();

const viewer = new Viewer(canvas, {
  onClick(point, event) {
    const symbol = symbolAt(page.symbols, point);
    if (isSplitting && symbol === chosen[0]) split(point[axis()]);
    else if (symbol) pick(symbol, event);
  },
  onBox(box) {
    setDrawing(false);
    if (box[2] > box[0] && box[3] > box[1]) inTurn(() => edit({ draw: [box] }));
  },
});

// The user can act faster than the server answers, so each step waits for the one before.
let waiting = Promise.resolve();
const inTurn = (step) => (waiting = waiting.then(guarded(step)));

// While the server has yet to say what is selected next, the user cannot mean that symbol.
let isSelectionPending = false,
  latestOnSelection;

function onSelection(step) {
  if (isSelectionPending) return;
  isSelectionPending = true;
  const mine = inTurn(step);
  latestOnSelection = mine;
  mine.then(() => {
    if (mine === latestOnSelection) isSelectionPending = false;
  });
}

function selectInTurn(symbolsFor) {
  isSelectionPending = false;
  inTurn(() => select(symbolsFor()));
}

export const openPage = (id) =>
  inTurn(async () => {
    const isSame = `${page?.id}` === `${id}`;
    const image = isSame ? viewer.image : element("img", { src: url(`pages/${id}/picture`) });
    const [read] = await Promise.all([call("GET", `pages/${id}`), image.decode()]);
    viewer.image = image;
    const changed = isSame && changedIn(read);
    skipped.clear();
    adopt(read);
    if (!isSame) viewer.fit();
    if (document.activeElement !== $("#page-list")) canvas.focus({ preventScroll: true });
    if (changed) select([changed]);
    else selectNextDoubt();
  });

// The first symbol of a new reading about which something else has been decided.
function changedIn(read) {
  const before = new Map(page.symbols.map((each) => [each.id, each.confirmed && each.label]));
  return read.symbols.find((each) => before.get(each.id) !== (each.confirmed && each.label));
}

const axis = () => (page.direction.startsWith("columns") ? 1 : 0);
const ids = (symbols) => symbols.map(({ id }) => id);
const current = (symbols) => {
  const wanted = new Set(ids(symbols));
  return page.symbols.filter(({ id }) => wanted.has(id));
};
const choose = (symbols) => selectInTurn(() => current(symbols));

function adopt(read) {
  page = read;
  viewer.symbols = page.symbols;
  showTranscript(page, pick);
  showInspector(page, viewer, choose);
}

function select(symbols) {
  chosen = symbols.filter(Boolean);
  isSplitting = false;
  viewer.selected = new Set(ids(chosen));
  if (chosen.length) viewer.reveal(chosen.at(-1).box);
  viewer.paint();
  showSelection(chosen, viewer, { accept: (label) => accept(label), select: choose });
  // What the user is typing for the next symbol is not wiped by a late answer.
  if (document.activeElement !== labelField) {
    const labels = new Set(chosen.map(({ label }) => label));
    labelField.value = labels.size === 1 ? ([...labels][0] ?? "") : "";
  }
  if (document.activeElement === document.body) canvas.focus({ preventScroll: true });
}

function pick(symbol, event) {
  const adds = event.shiftKey || event.ctrlKey || event.metaKey;
  canvas.focus({ preventScroll: true });
  selectInTurn(() => {
    const others = adds ? chosen.filter(({ id }) => id !== symbol.id) : [];
    return adds && others.length < chosen.length ? others : [...others, ...current([symbol])];
  });
}

function selectNextDoubt() {
  const open = byDoubt(page.symbols);
  select([open.find(({ id }) => !skipped.has(id)) ?? open[0]]);
}

// Afterwards the next doubtful symbol is selected or, unless one was accepted, what has changed.
async function change(path, json) {
  const place = page.symbols.indexOf(chosen[0]);
  const read = await working("Reading again", () =>
    call("POST", `pages/${page.id}/${path}`, { json }),
  );
  const changed = changedIn(read);
  adopt(read);
  if (path === "search" || (json?.confirm && json.label)) return selectNextDoubt();
  select([changed ?? page.symbols[place] ?? page.symbols.at(-1)]);
}

const edit = (json) => change("edits", { ...json, revision: page.revision, step: page.step });

// Without a label, the selected symbol's own.
function accept(label) {
  if (!isSelectionPending) canvas.focus({ preventScroll: true });
  onSelection(async () => {
    if (!chosen.length) return;
    const labels = new Set(chosen.map((each) => label ?? each.label));
    if (labels.size > 1 || ![...labels][0]) return labelField.focus();
    await edit({ confirm: ids(chosen), label: [...labels][0] });
  });
}

function join() {
  onSelection(async () => {
    const next = page.symbols[page.symbols.indexOf(chosen[0]) + 1];
    const parts = chosen.length === 1 && next?.line === chosen[0].line ? [chosen[0], next] : chosen;
    if (parts.length < 2) return tell("Select the symbols to join, with Shift.");
    await edit({ delete: ids(parts), draw: [joined(parts.map(({ box }) => box))] });
  });
}

function replaceBox(boxesFor, { keepsLabel = false } = {}) {
  inTurn(() => {
    const label = keepsLabel && chosen[0]?.confirmed ? chosen[0].label : null;
    return (
      chosen.length === 1 && edit({ delete: ids(chosen), draw: boxesFor(chosen[0].box), label })
    );
  });
}

const split = (at) => replaceBox((box) => halves(box, axis(), at));
const remove = () => onSelection(() => chosen.length && edit({ delete: ids(chosen) }));

function setDrawing(isOn) {
  viewer.isDrawing = isOn;
  $("#draw-box").ariaPressed = isOn;
  canvas.classList.toggle("drawing", isOn);
}

// To the symbol that lies that way on the page: along its line, or on the nearest other one.
function move([dx, dy], extend) {
  const from = chosen.at(-1) ?? page.symbols[0],
    along = axis();
  if (!from) return;
  const [step, across] = along ? [dy, dx] : [dx, dy],
    middle = ({ box }) => box[along] + box[along + 2];
  const line = from.line + (page.direction === "columns-rtl" ? -across : across);
  const target = step
    ? page.symbols[page.symbols.indexOf(from) + (page.direction === "rtl" ? -step : step)]
    : page.symbols
        .filter((each) => each.line === line)
        .sort((a, b) => Math.abs(middle(a) - middle(from)) - Math.abs(middle(b) - middle(from)))[0];
  if (target) select(extend ? [...new Set([...chosen, target])] : [target]);
}

function nudge([dx, dy], resizes) {
  replaceBox(
    (box) => {
      const step = Math.max(1, Math.round(Math.max(box[2] - box[0], box[3] - box[1]) / 8));
      return [
        box.map((edge, n) =>
          resizes && n < 2 ? edge : Math.max(0, edge + step * [dx, dy][n % 2]),
        ),
      ];
    },
    { keepsLabel: true },
  );
}

function addBox() {
  inTurn(() => {
    const box = chosen.at(-1)?.box ?? [0, 0, 40, 40],
      along = axis();
    const shift = (box[along + 2] - box[along]) * (page.direction === "rtl" ? -1 : 1);
    return edit({
      draw: [box.map((edge, n) => (n % 2 === along ? Math.max(0, edge + shift) : edge))],
    });
  });
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// With Alt, since any plain key may be the start of a label.
const COMMANDS = {
  KeyJ: join,
  KeyS: () => split(),
  KeyB: addBox,
  KeyN: () =>
    inTurn(() => {
      for (const id of ids(chosen)) skipped.add(id);
      selectNextDoubt();
    }),
  KeyG: () =>
    chosen[0]?.group && select(page.symbols.filter(({ group }) => group === chosen[0].group)),
  ...Object.fromEntries(
    [1, 2, 3, 4].map((n) => [
      `Digit${n}`,
      () => chosen[0]?.candidates[n - 1] && accept(chosen[0].candidates[n - 1].label),
    ]),
  ),
};

function commandFor(event) {
  const { key, code, altKey, shiftKey, target } = event,
    hasControl = event.ctrlKey || event.metaKey;
  if (altKey && !hasControl && code in COMMANDS) return COMMANDS[code];
  if (target === labelField)
    return (
      key === "Escape" &&
      (() => {
        canvas.focus();
        select(chosen);
      })
    );
  if (hasControl && key.toLowerCase() === "z") return () => inTurn(shiftKey ? redo : undo);
  if (key in ARROWS)
    return () =>
      altKey ? nudge(ARROWS[key], shiftKey) : inTurn(() => move(ARROWS[key], shiftKey));
  if (key === "Delete" || key === "Backspace") return () => event.repeat || remove();
  if (key === "Escape") return () => setDrawing(false);
  return key === "Enter" && target === canvas && (() => event.repeat || accept());
}

$("#desk").onkeydown = (event) => {
  const command = page && commandFor(event);
  if (command) {
    event.preventDefault();
    command();
  } else if (
    event.target !== labelField &&
    /^\S$/u.test(event.key) &&
    !event.ctrlKey &&
    !event.metaKey
  ) {
    labelField.value = "";
    labelField.focus(); // The key then types into it.
  }
};
$("#relabel").onsubmit = (event) => {
  event.preventDefault();
  accept(labelField.value);
};
// The second click of a double one would hit the symbol that is selected next.
$("#inspector").addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);
$("#join").onclick = join;
$("#split").onclick = () => {
  isSplitting = true;
  tell("Click in the selected box where it should be cut. Alt S cuts it in half.");
};
$("#delete").onclick = remove;
$("#reopen").onclick = () => inTurn(() => edit({ confirm: ids(chosen) }));
$("#find-again").onclick = () => inTurn(() => change("search"));
$("#draw-box").onclick = () => setDrawing(!viewer.isDrawing);
$("#zoom-in").onclick = () => viewer.zoom(1.5);
$("#zoom-out").onclick = () => viewer.zoom(1 / 1.5);
$("#zoom-fit").onclick = () => viewer.fit();
