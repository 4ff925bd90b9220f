// Which mark of the timeline a pointer or a key means.

/** @typedef {import("./flow-layout.js").Mark} Mark */

/**
 * The mark at a point. An arrow is thin, so one within the radius wins over a band.
 * @param {Mark[]} marks
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
export function markAt(marks, x, y, radius) {
  let best;
  let smallest = radius;
  for (const mark of marks) {
    for (const [left, top, right, bottom] of mark.boxes) {
      const distance =
        Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom)) +
        (mark.kind === "band" ? radius / 2 : 0);
      if (distance <= smallest) {
        best = mark;
        smallest = distance;
      }
    }
  }
  return best;
}

/**
 * The mark that a key leads to: along a lane by time, and across lanes to the nearest in time.
 * @param {Mark[]} marks
 * @param {Mark} from
 * @param {string} key
 * @returns {Mark | undefined}
 */
export function neighbour(marks, from, key) {
  const lane = marks.filter((mark) => mark.row === from.row).sort((a, b) => a.start - b.start);
  const at = lane.indexOf(from);
  if (key !== "ArrowUp" && key !== "ArrowDown") {
    return { ArrowLeft: lane[at - 1], ArrowRight: lane[at + 1], Home: lane[0], End: lane.at(-1) }[key];
  }
  /** @param {Mark} mark */
  const rows = (mark) => (mark.row - from.row) * (key === "ArrowUp" ? -1 : 1);
  /** @param {Mark} mark */
  const apart = (mark) => Math.max(mark.start - from.start, 0, from.start - mark.end);
  return marks.filter((mark) => rows(mark) > 0).sort((a, b) => rows(a) - rows(b) || apart(a) - apart(b))[0];
}
