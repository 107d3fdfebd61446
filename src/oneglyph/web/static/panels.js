// What stands beside the page: its transcription, the selection, and what to look at next.

import { url } from "./api.js";
import { byDoubt, stateOf, textOf } from "./symbols.js";
import { $, button, element, percent, plural, thumbnail } from "./ui.js";

const MOST_CHIPS = 12;
let spans = new Map(), layout = "";

export function showTranscript(page, pick) {
  // A correction mostly changes labels alone, and then the elements stay.
  const now = `${page.id} ${page.symbols.map(({ id, line }) => `${id}:${line}`)}`;
  if (now !== layout) {
    spans = new Map(page.symbols.map(({ id }) => [id, element("span")]));
    const lines = [...Map.groupBy(page.symbols, ({ line }) => line).values()];
    const dir = page.direction === "rtl" ? "rtl" : "ltr";
    $("#transcript").replaceChildren(...lines.map((line) => element("p", { dir }, ...line.map(({ id }) => spans.get(id)))));
    if (!lines.length) $("#transcript").append("No symbols were found on this page. You can draw their boxes.");
    layout = now;
  }
  page.symbols.forEach((symbol, place) => {
    const span = spans.get(symbol.id), before = page.symbols[place - 1];
    const classes = stateOf(symbol) + (before?.line === symbol.line && before.word !== symbol.word ? " word" : "");
    if (span.className !== classes) span.className = classes;
    if (span.textContent !== textOf(symbol)) span.textContent = textOf(symbol);
    span.onclick = (event) => pick(symbol, event);
  });
}

function chip(picture, lines, action, className = "") {
  const made = button("", action, { className: `chip ${className}`, title: lines.join(", ") });
  made.append(picture, ...lines.map((line) => element("span", {}, line)));
  return made;
}

export function showInspector(page, viewer, select) {
  const open = byDoubt(page.symbols), doubts = open.filter((each) => stateOf(each) !== "sure");
  const groups = [...Map.groupBy(open.filter(({ group }) => group), ({ group }) => group).values()];
  groups.sort((a, b) => b.length - a.length);
  $("#review-progress").textContent =
    `${plural(page.symbols.length, "symbol")}: ${doubts.length} doubtful, ${page.symbols.length - open.length} confirmed`;

  const nameGroup = (members) => () => {
    select(members);
    Object.assign($("#relabel input"), { value: "" }).focus();
  };
  const groupChip = (members) => chip(viewer.crop(members[0].box), [textOf(members[0]), `× ${members.length}`], nameGroup(members), "unknown");
  $("#groups").replaceChildren(...groups.slice(0, MOST_CHIPS).map(groupChip));
  $("#groups-part").hidden = !groups.length;

  const labelled = doubts.filter(({ label }) => label !== null);
  const doubtChip = (symbol) => chip(viewer.crop(symbol.box), [symbol.label, percent(symbol.probability)], () => select([symbol]), "doubtful");
  $("#doubts").replaceChildren(...labelled.slice(0, MOST_CHIPS).map(doubtChip));
  $("#doubts-part").hidden = !labelled.length;

  const labels = new Set(page.symbols.flatMap(({ candidates }) => candidates.map(({ label }) => label)));
  $("#known-labels").replaceChildren(...[...labels].slice(0, 500).map((value) => element("option", { value })));
}

export function showSelection(chosen, viewer, { accept, select }) {
  for (const span of $("#transcript").querySelectorAll(".selected")) span.classList.remove("selected");
  for (const { id } of chosen) spans.get(id).classList.add("selected");
  const last = spans.get(chosen.at(-1)?.id), panel = $("#transcript");
  if (last) {
    // Only the panel scrolls, since on a small screen the whole page would jump.
    const offset = last.getBoundingClientRect().top - panel.getBoundingClientRect().top;
    if (offset < 0 || offset > panel.clientHeight - 30) panel.scrollTop += offset - panel.clientHeight / 2;
  }

  const member = (symbol) => {
    const leaveOut = () => select(chosen.filter((each) => each !== symbol));
    return chosen.length > 1 ? chip(viewer.crop(symbol.box), ["leave out"], leaveOut) : viewer.crop(symbol.box);
  };
  $("#chosen").replaceChildren(...chosen.slice(0, 200).map(member));
  const candidate = ({ label, probability }) =>
    chip(thumbnail(url("gallery/picture", { label })), [label, percent(probability)], () => accept(label));
  $("#candidates").replaceChildren(...(chosen.length === 1 ? chosen[0].candidates.slice(0, 4) : []).map(candidate));
  for (const id of ["#join", "#delete", "#relabel button"]) $(id).disabled = !chosen.length;
  $("#split").disabled = chosen.length !== 1;
  $("#reopen").disabled = !chosen.some(({ confirmed }) => confirmed);
}
