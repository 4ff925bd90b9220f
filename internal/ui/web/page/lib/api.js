// Calls to `crux web`. Paths are absolute, as in "/api/status"; the cookie holds the token.

/** An error response or, with status 0, a server that did not answer. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {{error: string, line?: number} & Record<string, unknown>} body
   */
  constructor(status, body) {
    super(body.error);
    this.status = status;
    this.body = body;
  }
}

/** @typedef {Record<string, string | number | boolean | null | undefined | string[]>} Params */

/**
 * Adds a query to a path. Empty values are left out, and a list repeats its name.
 * @param {string} path
 * @param {Params} [params]
 */
export function withQuery(path, params = {}) {
  const query = new URLSearchParams();
  for (const [name, values] of Object.entries(params)) {
    for (const value of [values].flat()) if (value || value === 0) query.append(name, String(value));
  }
  return query.size ? `${path}?${query}` : path;
}

/**
 * @param {string} path
 * @param {unknown} body makes it a POST, unless null or undefined
 * @param {AbortSignal} [signal]
 */
async function request(path, body, signal) {
  const posted = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const options = body === null || body === undefined ? { signal } : { ...posted, signal };
  const response = await fetch(path, options).catch((error) => {
    throw signal?.aborted ? error : new ApiError(0, { error: "crux web does not answer; is it still running?" });
  });
  if (response.ok) return response;
  const fallback = { error: `${response.status} ${response.statusText}` };
  throw new ApiError(response.status, await response.json().catch(() => fallback));
}

/**
 * @template [T=any]
 * @param {string} path
 * @param {Params} [params]
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export async function get(path, params, signal) {
  return (await request(withQuery(path, params), null, signal)).json();
}

/**
 * @template [T=any]
 * @param {string} path
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export async function post(path, body = {}, signal = undefined) {
  return (await request(path, body, signal)).json();
}

/**
 * Reads a response with one JSON value a line. It resolves at the end, or when aborted.
 * @template [T=any]
 * @param {string} path
 * @param {object | null} body null for a GET
 * @param {(item: T) => void} onItem
 * @param {AbortSignal} [signal]
 */
export async function stream(path, body, onItem, signal) {
  try {
    const reader = (await request(path, body, signal)).body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    while (reader) {
      const { done, value } = await reader.read();
      if (done || signal?.aborted) return;
      const lines = (rest + value).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) if (line) onItem(JSON.parse(line));
    }
  } catch (error) {
    if (!signal?.aborted) throw error;
  }
}
