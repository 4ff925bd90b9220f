// A button does only what it showed when the person aimed at it.
//
// This watches every button that has `data-about`, which names what it acts on where its
// label does not. One that has just appeared, moved or changed takes no press for a moment.
// One that did so under a resting pointer, or under the focus, takes none until the person
// aims again. No view has to say when that happens.

/** How long after a change a press may still be meant for what was there before, in milliseconds. */
const reaction = 750;

/** How many pixels a hand at rest can move a mouse. */
const tremor = 4;

const watched = "button[data-about]";

/** @typedef {{x: number, y: number}} Point */

/**
 * @typedef {object} Standing
 * @property {string} label
 * @property {string} about
 * @property {Point} middle
 * @property {Animation} [wait] draws nothing, and runs for as long as it takes no click
 * @property {boolean} [keysWait] it takes no key meanwhile either, since its meaning has changed
 * @property {Point} [underPointer] where the pointer rested as it came or changed
 * @property {boolean} [underFocus] it has changed since the focus last moved
 * @property {boolean} [pressed] its next label is the person's own doing
 */

/** @type {Map<HTMLButtonElement, Standing>} the buttons that are shown */
const standings = new Map();
/** @type {Point | undefined} */
let pointer;
/** @type {HTMLButtonElement | null} */
let pointedAt = null;

/** @type {(target: unknown) => HTMLButtonElement | null} */
const buttonOf = (target) => (target instanceof Element ? target.closest(watched) : null);

/** @type {(button: HTMLButtonElement) => string} */
const labelOf = (button) => `${button.textContent}\n${button.ariaLabel}`;

/**
 * What a press would do now, to be compared with a later answer.
 * @param {HTMLButtonElement} button
 */
export const meaning = (button) =>
  `${button.hidden || !button.isConnected}\n${labelOf(button)}\n${button.dataset.about}`;

/**
 * Marks a button whose action is running. Unlike `disabled`, this keeps the focus.
 * @param {HTMLButtonElement} button
 * @param {boolean} busy
 */
export function setBusy(button, busy) {
  button.ariaBusy = busy ? "true" : null;
  mark(button);
}

/** @param {HTMLButtonElement} button */
function mark(button) {
  const { wait, underPointer, underFocus } = standings.get(button) ?? {};
  button.ariaDisabled = button.ariaBusy || wait || underPointer || underFocus ? "true" : null;
}

/**
 * @param {HTMLButtonElement} button
 * @param {Standing} standing
 */
function startWait(button, standing) {
  const wait = button.animate(null, reaction);
  standing.wait = wait;
  mark(button);
  wait.finished.then(() => {
    if (standing.wait !== wait) return;
    standing.wait = undefined;
    standing.keysWait = false;
    mark(button);
  });
}

/** @param {boolean} byPerson they have scrolled, so what has moved is no surprise */
function survey(byPerson) {
  /** @type {NodeListOf<HTMLButtonElement>} */
  const buttons = document.querySelectorAll(watched);
  const pointedBefore = pointedAt;
  pointedAt = pointer && buttons.length ? buttonOf(document.elementFromPoint(pointer.x, pointer.y)) : null;
  // All are measured before any is touched, so that the page is laid out once.
  const shown = new Map([...buttons].map((button) => [button, button.getBoundingClientRect()]));
  for (const button of standings.keys()) if (!shown.get(button)?.width) standings.delete(button);

  for (const [button, box] of shown) {
    if (!box.width) continue;
    const now = {
      label: labelOf(button),
      about: button.dataset.about ?? "",
      middle: { x: box.x + box.width / 2, y: box.y + box.height / 2 },
    };
    const appeared = !standings.has(button);
    const standing = standings.get(button) ?? /** @type {Standing} */ ({ ...now });
    const { x, y } = standing.middle;
    const moved = x < box.left || x > box.right || y < box.top || y > box.bottom;
    const slidUnder = button === pointedAt && button !== pointedBefore;
    const changed = now.label !== standing.label || now.about !== standing.about;
    const expected = standing.pressed && now.label !== standing.label;
    standings.set(button, Object.assign(standing, now));
    if (!changed && (byPerson || !(appeared || moved || slidUnder))) continue;

    if (changed) Object.assign(standing, { keysWait: true, pressed: false });
    if (!expected && button === pointedAt) standing.underPointer = pointer;
    if (!expected && changed && (button.form ?? button).contains(document.activeElement)) standing.underFocus = true;
    startWait(button, standing);
  }
}

/** @param {PointerEvent} event */
function follow(event) {
  if (!event.isTrusted) return;
  const before = pointedAt;
  pointer = event.pointerType === "touch" ? undefined : { x: event.clientX, y: event.clientY };
  pointedAt = pointer ? buttonOf(event.target) : null;
  for (const button of [before, pointedAt]) {
    const standing = button && standings.get(button);
    if (!button || !standing) continue;
    const { x, y } = standing.underPointer ?? { x: event.clientX, y: event.clientY };
    const nudged = !standing.wait && Math.hypot(event.clientX - x, event.clientY - y) > tremor;
    if (before !== pointedAt || nudged) aimAgain(button, standing);
  }
}

/**
 * @param {HTMLButtonElement} button
 * @param {Standing} standing
 */
function aimAgain(button, standing) {
  standing.underPointer = undefined;
  standing.underFocus = false;
  mark(button);
}

function refocus() {
  for (const [button, standing] of standings) {
    if (!standing.underFocus) continue;
    standing.underFocus = false;
    mark(button);
  }
}

/**
 * @param {MouseEvent} event a click, which a key makes too
 * @param {(why: string) => void} explain
 */
function judge(event, explain) {
  const button = buttonOf(event.target);
  const standing = button && standings.get(button);
  if (!button || !standing) return;
  const byKey = event.detail === 0;
  const unaimed = byKey ? standing.underFocus : standing.underPointer;
  const early = byKey ? standing.keysWait : standing.wait;
  const doubled = event.detail > 1;
  if (!unaimed && !early && !doubled) {
    standing.pressed = true;
    return;
  }
  event.preventDefault();
  event.stopImmediatePropagation();
  if (doubled) return;
  explain(`Nothing was done, since “${button.textContent}” moved or changed as you aimed. Look, and press again.`);
  if (!unaimed) return;
  // This press counts as aiming, and one that follows it at once does not.
  aimAgain(button, standing);
  standing.keysWait = true;
  startWait(button, standing);
}

/** @param {(why: string) => void} explain tells the person of a press that was refused */
export function guardButtons(explain) {
  // A screen's size is fixed, and it changes all the time.
  const inScreen = (/** @type {MutationRecord} */ { target }) => target instanceof Element && target.closest(".screen");
  new MutationObserver((records) => records.every(inScreen) || survey(false)).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["aria-label", "class", "data-about", "hidden", "open"],
  });
  for (const type of ["scroll", "resize"]) addEventListener(type, () => survey(true), { capture: true, passive: true });
  addEventListener("pointermove", follow, true);
  addEventListener("focusin", refocus);
  addEventListener("click", (event) => judge(event, explain), true);
  // A key that is held down presses again and again.
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && buttonOf(event.target)) event.preventDefault();
  });
}
