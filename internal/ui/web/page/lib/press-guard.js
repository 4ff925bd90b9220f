// A button does only what it showed when the person aimed at it.
//
// This watches every button that has `data-about`, which names what it acts on where its
// label does not. One that has just appeared, moved or changed takes no press for a moment.
// One that did so under a resting pointer, or under the focus, takes none until the person
// aims again. No view has to say when that happens.

/** How long after a change a press may still be meant for what was there before, in milliseconds. */
const reactionTime = 750;

/** How many pixels a hand at rest can move a mouse. */
const maxDrift = 4;

const guardedSelector = "button[data-about]";

/** @typedef {{x: number, y: number}} Point */

/**
 * @typedef {object} ButtonState
 * @property {string} label
 * @property {string} about
 * @property {Point} middle
 * @property {Animation} [cooldown] draws nothing, and runs for as long as it takes no click
 * @property {boolean} [blocksKeys] it takes no key meanwhile either, since its meaning has changed
 * @property {Point} [underPointer] where the pointer rested as it came or changed
 * @property {boolean} [underFocus] it has changed since the focus last moved
 * @property {boolean} [pressed] its next label is the person's own doing
 */

/** @type {Map<HTMLButtonElement, ButtonState>} the buttons that are shown */
const states = new Map();
/** @type {Point | undefined} */
let pointer;
/** @type {HTMLButtonElement | null} */
let pointedAt = null;

/** @type {(target: unknown) => HTMLButtonElement | null} */
const buttonOf = (target) => (target instanceof Element ? target.closest(guardedSelector) : null);

/** @type {(button: HTMLButtonElement) => string} */
const labelOf = (button) => `${button.textContent}\n${button.ariaLabel}`;

/**
 * What a press would do now, to be compared with a later answer.
 * @param {HTMLButtonElement} button
 */
export const signature = (button) =>
  `${button.hidden || !button.isConnected}\n${labelOf(button)}\n${button.dataset.about}`;

/**
 * Marks a button whose action is running. Unlike `disabled`, this keeps the focus.
 * @param {HTMLButtonElement} button
 * @param {boolean} busy
 */
export function setBusy(button, busy) {
  button.ariaBusy = busy ? "true" : null;
  updateDisabled(button);
}

/** @param {HTMLButtonElement} button */
function updateDisabled(button) {
  const { cooldown, underPointer, underFocus } = states.get(button) ?? {};
  button.ariaDisabled = button.ariaBusy || cooldown || underPointer || underFocus ? "true" : null;
}

/**
 * @param {HTMLButtonElement} button
 * @param {ButtonState} state
 */
function startCooldown(button, state) {
  const cooldown = button.animate(null, reactionTime);
  state.cooldown = cooldown;
  updateDisabled(button);
  cooldown.finished.then(() => {
    if (state.cooldown !== cooldown) return;
    state.cooldown = undefined;
    state.blocksKeys = false;
    updateDisabled(button);
  });
}

/** @param {boolean} byPerson they have scrolled, so what has moved is no surprise */
function scanButtons(byPerson) {
  /** @type {NodeListOf<HTMLButtonElement>} */
  const buttons = document.querySelectorAll(guardedSelector);
  const pointedBefore = pointedAt;
  pointedAt = pointer && buttons.length ? buttonOf(document.elementFromPoint(pointer.x, pointer.y)) : null;
  // All are measured before any is touched, so that the page is laid out once.
  const shown = new Map([...buttons].map((button) => [button, button.getBoundingClientRect()]));
  for (const button of states.keys()) if (!shown.get(button)?.width) states.delete(button);

  for (const [button, box] of shown) {
    if (!box.width) continue;
    const now = {
      label: labelOf(button),
      about: button.dataset.about ?? "",
      middle: { x: box.x + box.width / 2, y: box.y + box.height / 2 },
    };
    const appeared = !states.has(button);
    const state = states.get(button) ?? /** @type {ButtonState} */ ({ ...now });
    const { x, y } = state.middle;
    const moved = x < box.left || x > box.right || y < box.top || y > box.bottom;
    const slidUnder = button === pointedAt && button !== pointedBefore;
    const changed = now.label !== state.label || now.about !== state.about;
    const expected = state.pressed && now.label !== state.label;
    states.set(button, Object.assign(state, now));
    if (!changed && (byPerson || !(appeared || moved || slidUnder))) continue;

    if (changed) Object.assign(state, { blocksKeys: true, pressed: false });
    if (!expected && button === pointedAt) state.underPointer = pointer;
    if (!expected && changed && (button.form ?? button).contains(document.activeElement)) state.underFocus = true;
    startCooldown(button, state);
  }
}

/** @param {PointerEvent} event */
function trackPointer(event) {
  if (!event.isTrusted) return;
  const before = pointedAt;
  pointer = event.pointerType === "touch" ? undefined : { x: event.clientX, y: event.clientY };
  pointedAt = pointer ? buttonOf(event.target) : null;
  for (const button of [before, pointedAt]) {
    const state = button && states.get(button);
    if (!button || !state) continue;
    const { x, y } = state.underPointer ?? { x: event.clientX, y: event.clientY };
    const hasMoved = !state.cooldown && Math.hypot(event.clientX - x, event.clientY - y) > maxDrift;
    if (before !== pointedAt || hasMoved) clearStale(button, state);
  }
}

/**
 * @param {HTMLButtonElement} button
 * @param {ButtonState} state
 */
function clearStale(button, state) {
  state.underPointer = undefined;
  state.underFocus = false;
  updateDisabled(button);
}

function handleFocus() {
  for (const [button, state] of states) {
    if (!state.underFocus) continue;
    state.underFocus = false;
    updateDisabled(button);
  }
}

/**
 * @param {MouseEvent} event a click, which a key makes too
 * @param {(why: string) => void} onRefused
 */
function checkPress(event, onRefused) {
  const button = buttonOf(event.target);
  const state = button && states.get(button);
  if (!button || !state) return;
  const byKey = event.detail === 0;
  const isStale = byKey ? state.underFocus : state.underPointer;
  const isEarly = byKey ? state.blocksKeys : state.cooldown;
  const isDoubleClick = event.detail > 1;
  if (!isStale && !isEarly && !isDoubleClick) {
    state.pressed = true;
    return;
  }
  event.preventDefault();
  event.stopImmediatePropagation();
  if (isDoubleClick) return;
  onRefused(`Nothing was done, since “${button.textContent}” moved or changed as you aimed. Look, and press again.`);
  if (!isStale) return;
  // This press counts as aiming, and one that follows it at once does not.
  clearStale(button, state);
  state.blocksKeys = true;
  startCooldown(button, state);
}

/** @param {(why: string) => void} onRefused tells the person of a press that was refused */
export function guardButtons(onRefused) {
  // A screen's size is fixed, and it changes all the time.
  const inScreen = (/** @type {MutationRecord} */ { target }) => target instanceof Element && target.closest(".screen");
  new MutationObserver((records) => records.every(inScreen) || scanButtons(false)).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["aria-label", "class", "data-about", "hidden", "open"],
  });
  for (const type of ["scroll", "resize"])
    addEventListener(type, () => scanButtons(true), { capture: true, passive: true });
  addEventListener("pointermove", trackPointer, true);
  addEventListener("focusin", handleFocus);
  addEventListener("click", (event) => checkPress(event, onRefused), true);
  // A key that is held down presses again and again.
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && buttonOf(event.target)) event.preventDefault();
  });
}
