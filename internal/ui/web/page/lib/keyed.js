// Reuses the elements of a list across updates, so that focus, selection and scrolling are kept.

/**
 * Returns a function that gives one element for each item of a list: the same as
 * last time for the same key, updated if the item differs.
 * @template Item
 * @template {{element: HTMLElement, update: (item: Item) => void}} Part
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => Part} make
 * @returns {(items: Item[]) => Part[]}
 */
export function keyed(keyOf, make) {
  /** @type {Map<string, {part: Part, shown: string}>} */
  let known = new Map();
  return (items) => {
    const before = known;
    known = new Map();
    return items.map((item) => {
      const old = before.get(keyOf(item));
      const part = old?.part ?? make(item);
      const shown = JSON.stringify(item);
      if (shown !== old?.shown) part.update(item);
      known.set(keyOf(item), { part, shown });
      return part;
    });
  };
}

/** @param {{element: HTMLElement}[]} parts */
export const elements = (parts) => parts.map((part) => part.element);
