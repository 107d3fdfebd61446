// Calls to the server. A failure becomes an Error whose message is meant for the user.

export const url = (path, query = {}) => `api/${path}?${new URLSearchParams(query)}`;

async function send(method, path, { query = {}, json = null, form = null } = {}) {
  const headers = json ? { "Content-Type": "application/json" } : {};
  const body = json ? JSON.stringify(json) : form;
  const response = await fetch(url(path, query), { method, headers, body }).catch(() => {
    throw new Error("The server does not answer. Is oneglyph serve still running?");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  const error = new Error(problem.detail ?? `The server answered with error ${response.status}.`);
  // Another tab or program has changed the gallery, so the view is out of date.
  if (method !== "GET" && [404, 409].includes(response.status))
    dispatchEvent(new Event("outdated"));
  throw error;
}

export async function call(method, path, options) {
  const response = await send(method, path, options);
  if (method !== "GET" && /^(gallery|pages|history)/.test(path))
    dispatchEvent(new Event("changed"));
  return response.status === 204 ? null : response.json();
}

// Each line of an answer in JSON Lines, as it comes.
export async function* stream(method, path, options) {
  const response = await send(method, path, options);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

// Fields are text, or {file, path}, or lists of those.
export function formOf(fields) {
  const form = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) {
      if (typeof value === "string") form.append(name, value);
      else form.append(name, value.file, value.path);
    }
  }
  return form;
}
