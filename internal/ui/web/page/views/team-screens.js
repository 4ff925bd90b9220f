// Streams the screens of the cards in view, and of no others.

import { stream, withQuery } from "../lib/api.js";
import { subscribe } from "../lib/live.js";
import { coalesce } from "../lib/throttle.js";

/** @typedef {{name: string, element: HTMLElement, draw: (lines: import("../lib/types.js").Span[][]) => void}} Card */
/** @typedef {{name: string, screen?: import("../lib/types.js").Screen, error?: string}} Line */

/**
 * Returns a function to call with the current cards.
 * @param {AbortSignal} signal
 */
export function streamVisibleScreens(signal) {
  /** @type {Map<Element, Card>} */
  let cards = new Map();
  /** @type {Set<Element>} */
  const inView = new Set();
  let streaming = new AbortController();
  let path = "";

  /** @param {Line} line */
  function draw({ name, screen, error = "" }) {
    for (const card of cards.values())
      if (card.name === name) card.draw(screen?.lines ?? [[{ text: error, dim: true }]]);
  }

  const restream = coalesce(
    async () => {
      const names = document.hidden ? [] : [...inView].flatMap((element) => cards.get(element)?.name ?? []);
      const wanted = withQuery("/api/screens", { name: names.sort().slice(0, 128) });
      if (wanted === path) return;
      path = wanted;
      streaming.abort();
      streaming = new AbortController();
      // The live connection reports a server that has gone, and starts this again when it is back.
      if (names.length) stream(path, null, draw, streaming.signal).catch(() => {});
    },
    60,
    signal,
  );

  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) inView[isIntersecting ? "add" : "delete"](target);
    restream();
  });
  const restart = () => {
    path = "";
    restream();
  };
  subscribe("online", restart, signal);
  document.addEventListener("visibilitychange", restream, { signal });
  signal.addEventListener("abort", () => {
    observer.disconnect();
    streaming.abort();
  });

  /** @param {Card[]} now */
  return (now) => {
    const before = cards;
    cards = new Map(now.map((card) => [card.element, card]));
    for (const element of cards.keys()) if (!before.has(element)) observer.observe(element);
    for (const element of before.keys()) {
      if (cards.has(element)) continue;
      observer.unobserve(element);
      if (inView.delete(element)) restream();
    }
  };
}
