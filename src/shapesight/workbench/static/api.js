// Requests to the server. Addresses are relative, so they keep the token of the page's own.

export class ServerError extends Error {}

let job = "";

/** Later requests are refused if another tab has turned the server to other pictures. @param {string} name */
export function bindTo(name) {
  job = name;
}

/** @param {string} path @param {Record<string, string | number>} query */
export function address(path, query = {}) {
  const pairs = Object.entries({ ...(job && { job }), ...query }).map(([name, value]) => [
    name,
    String(value),
  ]);
  return `api/${path}?${new URLSearchParams(pairs)}`;
}

/** @param {string} url @param {RequestInit} [options] @throws {ServerError} If the server refuses. */
export async function request(url, options) {
  const response = await fetch(url, options);
  if (response.ok) return response;
  const isJson = response.headers.get("content-type") === "application/json";
  throw new ServerError(isJson ? (await response.json()).error : await response.text());
}

/** @param {string} path @param {object} content */
export async function post(path, content = {}) {
  return (await request(address(path), { method: "POST", body: JSON.stringify(content) })).json();
}
