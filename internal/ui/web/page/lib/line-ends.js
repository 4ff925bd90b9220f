// A textarea ends every line with \n. This restores a text's original line ends after an edit.

/** @param {string} text as a textarea would give it back */
export const normalizeLineEnds = (text) => text.replace(/\r\n?/g, "\n");

/**
 * A line that was there before ends as it did, and a new one as the line above it.
 * @param {string} before
 * @param {string} edited the text from the textarea
 */
export function withLineEnds(before, edited) {
  if (!before.includes("\r")) return edited;
  const oldEnds = before.match(/\r\n?|\n/g) ?? [];
  const lines = edited.split("\n");
  const origins = matchLines(normalizeLineEnds(before).split("\n"), lines);
  let end = oldEnds[0];
  const ended = lines.slice(0, -1).map((line, i) => {
    end = oldEnds[origins[i]] ?? end;
    return line + end;
  });
  return ended.join("") + lines.at(-1);
}

/**
 * Gives each new line the index of the old one that it is or replaces, or -1.
 * @param {string[]} old
 * @param {string[]} lines
 */
function matchLines(old, lines) {
  const origins = lines.map(() => -1);
  const ranges = [[0, old.length, 0, lines.length]];
  for (let [oldStart, oldEnd, start, end] of ranges) {
    const remains = () => oldStart < oldEnd && start < end;
    while (remains() && old[oldStart] === lines[start]) origins[start++] = oldStart++;
    while (remains() && old[oldEnd - 1] === lines[end - 1]) origins[--end] = --oldEnd;
    const anchor = anchorOf(old.slice(oldStart, oldEnd), lines.slice(start, end));
    if (anchor) {
      const oldAt = oldStart + anchor[0];
      const at = start + anchor[1];
      ranges.push([oldStart, oldAt, start, at], [oldAt, oldEnd, at, end]);
    } else while (remains()) origins[start++] = oldStart++;
  }
  return origins;
}

/**
 * Finds a line that both have: one that each has only once, if there is any.
 * @param {string[]} old
 * @param {string[]} lines
 * @returns {number[] | undefined} its index in each
 */
function anchorOf(old, lines) {
  const [inOld, inNew] = [old, lines].map((all) => Map.groupBy(all.keys(), (i) => all[i]));
  const shared = [...inNew].map(([line, at]) => [inOld.get(line) ?? [], at]).filter(([oldAt]) => oldAt.length);
  const unique = shared.filter((places) => places.flat().length === 2);
  const best = unique.length ? unique : shared;
  return best[Math.floor(best.length / 2)]?.map((places) => places[0]);
}
