// Refuses a press on a button that has just changed, since it may be meant for what was there before.
//
// This guards every button with `data-about`, an attribute that identifies what the button acts on. A button
// that has just appeared, moved or changed ignores presses for a moment. If that happened under a resting
// pointer or under the focus, it ignores them until the person moves the pointer or the focus. A
// MutationObserver notices all this, so no view has to report it.

/** How long after a change a press may still be meant for what was there before, in milliseconds. */
const reactionTime = 750;

/** How many pixels a resting pointer may drift. */
const maxDrift = 4;

const guardedSelector = "button[data-about]";

/** @typedef {{x: number, y: number}} Point */

/**
 * @typedef {object} ButtonState
 * @property {string} label
 * @property {string} about
 * @property {Point} middle
 * @property {Animation} [cooldown] an empty animation, used as a timer; clicks are refused while it runs
 * @property {boolean} [blocksKeys] keys are refused during the cooldown too, since the button's meaning has changed
 * @property {Point} [underPointer] where the pointer rested when the button appeared or changed
 * @property {boolean} [underFocus] the button has changed since the focus last moved
 * @property {boolean} [pressed] the person pressed it, so its next change of label is expected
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
 * Identifies what a press would do now, so that a later change can be detected.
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

/** @param {boolean} byPerson the person has scrolled or resized, so a button that moved is no surprise */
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
 * @param {MouseEvent} event a click, by the pointer or by a key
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
  // The refused press shows that the person is looking, so the next one counts, unless it follows at once.
  clearStale(button, state);
  state.blocksKeys = true;
  startCooldown(button, state);
}

/** @param {(why: string) => void} onRefused tells the person of a press that was refused */
export function guardButtons(onRefused) {
  // An agent's screen changes all the time, but its size is fixed, so it moves no button.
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
  // A key that is held down must not press the button repeatedly.
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && buttonOf(event.target)) event.preventDefault();
  });
}
