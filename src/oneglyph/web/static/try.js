// The Try view: the best matches for one symbol, and whether it is the same as another.

import { call, formOf, url } from "./api.js";
import { choose } from "./files.js";
import { Pad } from "./pad.js";
import { $, button, element, guarded, percent, thumbnail } from "./ui.js";

// A place for one picture, drawn or from a file.
class Slot {
  picture = null;

  constructor(container) {
    const canvas = element("canvas", { className: "pad", width: 280, height: 280, ariaLabel: "Draw a symbol here" });
    this.pad = new Pad(canvas, guarded(async () => this.set(await this.pad.picture())));
    const pick = async () => {
      const files = await choose({ multiple: false });
      if (files) await this.load(files[0]);
    };
    const clear = () => (this.pad.clear(), this.set(null));
    container.append(canvas, element("div", { className: "row" }, button("Picture…", pick), button("Clear", clear)));
  }

  async load(picture) {
    this.pad.clear();
    // Browsers cannot show TIFF, which the server reads all the same.
    const bitmap = await createImageBitmap(picture.file).catch(() => null);
    if (bitmap) {
      const side = this.pad.canvas.width, scale = side / Math.max(bitmap.width, bitmap.height);
      const [width, height] = [bitmap.width * scale, bitmap.height * scale];
      this.pad.pen.drawImage(bitmap, (side - width) / 2, (side - height) / 2, width, height);
    }
    await this.set(picture);
  }

  async set(picture) {
    this.picture = picture;
    await show();
  }
}

const query = new Slot($("#query")), other = new Slot($("#other"));
let latest = 0;

export async function receive([file], { target }) {
  await (target.closest?.(".card")?.contains($("#other")) ? other : query).load(file);
}

export async function show() {
  const turn = ++latest, [a, b] = [query.picture, other.picture];
  const failed = (error) => ({ error: error.message });
  const [matches, comparison] = await Promise.all([
    a && call("POST", "classify", { query: { top: 5 }, form: formOf({ files: a }) }).then(([row]) => row, failed),
    a && b && call("POST", "verify", { form: formOf({ a, b }) }).catch(failed),
  ]);
  if (turn !== latest) return; // Another stroke has been drawn since.
  showMatches(matches);
  showComparison(comparison);
}

function showMatches(row) {
  const reasons = { unknown: "Probably none of these", blank: "There is no symbol in this picture" };
  $("#verdict").textContent = row?.label ? `This is “${row.label}”` : (reasons[row?.reason] ?? "Best matches");
  $("#match-hint").textContent = row ? (row.error ?? "") : "They appear here as you draw.";
  const match = ({ label, probability }) =>
    element(
      "li",
      {},
      thumbnail(url("gallery/picture", { label })),
      element("strong", {}, label),
      element("progress", { value: probability, ariaHidden: true }),
      element("span", {}, percent(probability)),
    );
  $("#matches").replaceChildren(...(row?.candidates ?? []).map(match));
}

function showComparison(row) {
  let [title, hint] = ["Same symbol or not?", row?.error ?? "Give a picture in both places."];
  if (row?.reason) hint = "One of the pictures is blank.";
  else if (row && !row.error) {
    title = row.same ? "The same symbol" : "Different symbols";
    hint = `The chance that they are the same is ${percent(row.probability)}, if that was as likely as not beforehand.`;
  }
  $("#comparison").textContent = title;
  $("#comparison-hint").textContent = hint;
}
