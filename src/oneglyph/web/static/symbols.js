// What the review says about a symbol, and how boxes are joined and split.

const SURE = 0.8;

export function stateOf(symbol) {
  if (symbol.confirmed) return "confirmed";
  if (symbol.label === null) return "unknown";
  return symbol.probability < SURE ? "doubtful" : "sure";
}

export const textOf = (symbol) => symbol.label ?? `?${symbol.group ?? ""}`;

// The symbols that are not confirmed, the most urgent first.
export const byDoubt = (symbols) =>
  symbols.filter((each) => !each.confirmed).sort((a, b) => b.urgency - a.urgency);

export const joined = (boxes) =>
  [0, 1, 2, 3].map((edge) => (edge < 2 ? Math.min : Math.max)(...boxes.map((box) => box[edge])));

// `axis` is 0 to cut across a line and 1 across a column.
export function halves(box, axis, at = (box[axis] + box[axis + 2]) / 2) {
  return [box.with(axis + 2, Math.round(at)), box.with(axis, Math.round(at))];
}

// Of several boxes around a point, the smallest is the one that was meant.
export function symbolAt(symbols, [x, y]) {
  const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
  const around = symbols.filter(({ box }) => x >= box[0] - 2 && x <= box[2] + 2 && y >= box[1] - 2 && y <= box[3] + 2);
  return around.sort((a, b) => area(a) - area(b))[0];
}
