// Limits how often the page acts on a stream of changes.

/**
 * Returns a trigger for a task. The task runs at once if it is idle; all triggers
 * during a run, and the delay after it, cause only one more run.
 * @param {() => Promise<unknown>} task must not reject
 * @param {number} delay in milliseconds
 * @param {AbortSignal} signal
 */
export function coalesce(task, delay, signal) {
  let wanted = false;
  let running = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted && !signal.aborted) {
      wanted = false;
      await task();
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
    running = false;
  };
}

/** How long after a pointer's last move it may still be about to press something. */
const pointerIdleDelay = 900;

/**
 * Returns a trigger for a change of layout, which waits while a mouse or a finger
 * is moving in an area, so that nobody presses something that has just slid under it.
 * @param {HTMLElement} area
 * @param {() => void} change
 * @param {AbortSignal} signal
 */
export function whenPointerIdle(area, change, signal) {
  let timer = 0;
  let busy = false;
  let isPending = false;
  const trigger = () => {
    isPending = busy;
    if (!busy && !signal.aborted) change();
  };
  const release = () => {
    busy = false;
    if (isPending) trigger();
  };
  for (const type of ["pointermove", "pointerdown", "pointerup", "touchmove", "wheel"]) {
    const hold = () => {
      busy = true;
      clearTimeout(timer);
      timer = setTimeout(release, pointerIdleDelay);
    };
    area.addEventListener(type, hold, { signal, passive: true });
  }
  return trigger;
}
