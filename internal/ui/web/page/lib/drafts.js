// What a person is writing, kept for as long as this tab lives.

/** What could not be stored, where a browser forbids that or the text is too long. */
const unstored = new Map();

/** @param {string} name */
export function recall(name) {
  try {
    return unstored.get(name) ?? JSON.parse(sessionStorage.getItem(name) ?? "null");
  } catch {
    return null;
  }
}

/** @param {string} name @param {unknown} value */
export function remember(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
    unstored.delete(name);
  } catch {
    unstored.set(name, value);
  }
}

/** A key under which a call is safe to repeat. */
export const newKey = () => `web-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
