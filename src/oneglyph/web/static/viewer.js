// The page with its boxes on one canvas, which stays smooth with thousands of them.

import { stateOf, textOf } from "./symbols.js";
import { element } from "./ui.js";

// The page is light in both themes, so these do not change with them.
const COLOURS = { sure: "#3d7fd0", doubtful: "#d97a00", unknown: "#d6283b", confirmed: "#1c8f43" };

export class Viewer {
  image = null;
  symbols = [];
  selected = new Set();
  isDrawing = false;
  #view = { scale: 1, x: 0, y: 0 };
  #pointers = new Map();
  #drag = null;
  #frame = 0;

  // `onClick` gets a point of the page and the event; `onBox` gets a box that was drawn.
  constructor(canvas, { onClick, onBox }) {
    this.canvas = canvas;
    new ResizeObserver(() => this.paint()).observe(canvas);
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), [event.offsetX, event.offsetY]);
    }, { passive: false });
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      const at = [event.offsetX, event.offsetY];
      this.#pointers.set(event.pointerId, at);
      this.#drag = { from: at, to: at, hasMoved: this.#pointers.size > 1 };
    };
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      const drag = this.#drag;
      this.#pointers.delete(event.pointerId);
      this.#drag = null;
      this.paint();
      if (!drag || event.type === "pointercancel") return;
      if (!drag.hasMoved) onClick(this.#onPage(drag.to), event);
      else if (this.isDrawing) onBox(this.#boxOf(drag));
    };
  }

  fit() {
    const { clientWidth: width, clientHeight: height } = this.canvas, image = this.image;
    const scale = Math.min(3, 0.97 * width / image.width, 0.97 * height / image.height);
    this.#view = { scale, x: (width - scale * image.width) / 2, y: (height - scale * image.height) / 2 };
    this.paint();
  }

  zoom(factor, [x, y] = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]) {
    const view = this.#view, scale = Math.min(30, Math.max(0.02, view.scale * factor));
    this.#view = { scale, x: x - (x - view.x) * scale / view.scale, y: y - (y - view.y) * scale / view.scale };
    this.paint();
  }

  reveal([left, top, right, bottom]) {
    const view = this.#view, { clientWidth: width, clientHeight: height } = this.canvas;
    const [x, y] = [view.x + view.scale * (left + right) / 2, view.y + view.scale * (top + bottom) / 2];
    if (x < 20 || x > width - 20) view.x += width / 2 - x;
    if (y < 20 || y > height - 20) view.y += height / 2 - y;
    this.paint();
  }

  crop([left, top, right, bottom]) {
    const canvas = element("canvas", { className: "thumb", width: 96, height: 96 });
    const [width, height] = [right - left, bottom - top], scale = Math.min(4, 84 / Math.max(width, height));
    const place = [48 - scale * width / 2, 48 - scale * height / 2, scale * width, scale * height];
    canvas.getContext("2d").drawImage(this.image, left, top, width, height, ...place);
    return canvas;
  }

  paint() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.image) this.#paintNow();
    });
  }

  #move(event) {
    const last = this.#pointers.get(event.pointerId), at = [event.offsetX, event.offsetY], drag = this.#drag;
    if (!last || !drag) return;
    const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.#pointers.set(event.pointerId, at);
    drag.to = at;
    drag.hasMoved ||= distance(drag.from, at) > 4;
    if (other) this.zoom(distance(at, other) / Math.max(1, distance(last, other)), other);
    else if (!this.isDrawing) {
      this.#view.x += at[0] - last[0];
      this.#view.y += at[1] - last[1];
    }
    this.paint();
  }

  #onPage([x, y]) {
    return [(x - this.#view.x) / this.#view.scale, (y - this.#view.y) / this.#view.scale];
  }

  /** @returns {any} Its left, top, right and bottom. */
  #boxOf({ from, to }) {
    const [a, b] = [from, to].map((point) => this.#onPage(point)), size = [this.image.width, this.image.height];
    return [0, 1, 2, 3].map((edge) => {
      const value = (edge < 2 ? Math.min : Math.max)(a[edge % 2], b[edge % 2]);
      return Math.round(Math.min(size[edge % 2], Math.max(0, value)));
    });
  }

  #paintNow() {
    const { canvas } = this, { scale, x, y } = this.#view, pen = canvas.getContext("2d");
    const { clientWidth: width, clientHeight: height } = canvas;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.drawImage(this.image, x, y, scale * this.image.width, scale * this.image.height);
    const onScreen = ([left, top, right, bottom]) =>
      [x + scale * left - 1, y + scale * top - 1, scale * (right - left) + 2, scale * (bottom - top) + 2].map(Math.round);
    const visible = this.symbols
      .map((symbol) => [symbol, onScreen(symbol.box)])
      .filter(([, box]) => box[0] < width && box[1] < height && box[0] + box[2] > 0 && box[1] + box[3] > 0);

    const sizes = visible.map(([, box]) => Math.max(box[2], box[3])).sort((a, b) => a - b);
    const hasRoomForLabels = sizes[sizes.length >> 1] > 48;
    pen.font = "600 11px system-ui, sans-serif";
    for (const [symbol, [left, top, wide, high]] of visible) {
      pen.strokeStyle = pen.fillStyle = COLOURS[stateOf(symbol)];
      pen.strokeRect(left + 0.5, top + 0.5, wide, high);
      if (hasRoomForLabels) pen.fillText(textOf(symbol), left, top - 3, Math.max(wide, 30));
    }
    const marked = visible.filter(([symbol]) => this.selected.has(symbol.id)).map(([, box]) => box);
    if (this.isDrawing && this.#drag?.hasMoved) marked.push(onScreen(this.#boxOf(this.#drag)));
    Object.assign(pen, { strokeStyle: "#7a1fd6", fillStyle: "#7a1fd622", lineWidth: 3 });
    for (const box of marked) {
      pen.fillRect(...box);
      pen.strokeRect(...box);
    }
  }
}
