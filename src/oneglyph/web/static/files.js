// Files from a dialog, a drop or the clipboard, each as {file, path}.

import { element } from "./ui.js";

const READABLE = /\.(a?png|jpe?g?|jfif|tiff?|webp|gif|bmp|avif|hei[cf]|hif|jp2|p[bgpn]m|pdf)$/i;
const CLUTTER = /(^|\/)(\.(?!\.+\w+$)|__MACOSX\/)/; // But ..png is the label of a full stop.
const NOTES = ["oneglyph-labels.json", "oneglyph-unfinished.txt"];
const inOrder = new Intl.Collator("en", { numeric: true });

const sorted = (files) => files.sort((a, b) => inOrder.compare(a.path, b.path));
const named = (file) => ({ file, path: file.name });

// A folder's readable files, with their paths inside it. `notes` are an exported key's own files.
function ofFolder(files, isOnlyFolder) {
  const inside = files.map(({ file, path }) => ({
    file,
    path: isOnlyFolder ? path.replace(/^[^/]*\//, "") : path,
  }));
  const kept = sorted(inside.filter(({ path }) => READABLE.test(path) && !CLUTTER.test(path)));
  return Object.assign(kept, { notes: inside.filter(({ path }) => NOTES.includes(path)) });
}

export function choose({ folder = false, multiple = true } = {}) {
  return new Promise((resolve) => {
    const input = element("input", { type: "file", multiple, webkitdirectory: folder });
    input.oncancel = () => resolve(null);
    input.onchange = () => {
      const files = [...input.files];
      resolve(
        folder
          ? ofFolder(
              files.map((file) => ({ file, path: file.webkitRelativePath })),
              true,
            )
          : sorted(files.map(named)),
      );
    };
    input.click();
  });
}

export async function transferred(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return sorted([...transfer.files].map(named));
  return ofFolder((await Promise.all(entries.map(walk))).flat(), entries.length === 1);
}

async function walk(entry) {
  const result = (call) => new Promise(call);
  if (entry.isFile)
    return [{ file: await result(entry.file.bind(entry)), path: entry.fullPath.slice(1) }];
  const reader = entry.createReader(),
    found = [];
  // A folder's entries come a hundred at a time.
  while (true) {
    const part = await result(reader.readEntries.bind(reader));
    if (!part.length) return found;
    found.push(...(await Promise.all(part.map(walk))).flat());
  }
}

export async function example(name) {
  return { file: await (await fetch(name)).blob(), path: name };
}

// Lists of few enough files, and bytes, for one request.
export function* batches(files, most) {
  let batch = [],
    bytes = 0;
  for (const each of files) {
    if (batch.length && (batch.length === most || bytes + each.file.size > 200e6)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(each);
    bytes += each.file.size;
  }
  if (batch.length) yield batch;
}
