// What a person is writing, kept for as long as this tab lives.

/** The drafts that sessionStorage refused, as it is blocked or they are too long. */
const inMemory = new Map();

/** @param {string} name */
export function loadDraft(name) {
  try {
    return inMemory.get(name) ?? JSON.parse(sessionStorage.getItem(name) ?? "null");
  } catch {
    return null;
  }
}

/** @param {string} name @param {unknown} value */
export function saveDraft(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
    inMemory.delete(name);
  } catch {
    inMemory.set(name, value);
  }
}

/** Returns a key that makes a call safe to repeat. */
export const newKey = () => `web-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
