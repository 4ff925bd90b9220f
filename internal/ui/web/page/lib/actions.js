// What a person can do to an agent, a request or a task, from any view.

import { post } from "./api.js";
import { toast } from "./dom.js";

/** @typedef {import("./types.js").Agent} Agent */
/** @typedef {import("./types.js").Task} Task */
/** @typedef {import("./dom.js").Confirm} Confirm */

/** @param {Agent} agent @param {Confirm} confirm */
export async function resumeAgent({ name, interrupted }, confirm) {
  const detail = `That cancels ${interrupted}, which was interrupted. A turn in its pane completes it instead.`;
  const options = { detail, action: `Cancel ${interrupted} and resume`, danger: true };
  if (interrupted && !(await confirm(`Resume ${name}?`, options))) return;
  const { cancelled } = await post("/api/resume", { name });
  if (cancelled) toast(`Cancelled ${cancelled}`);
}

/** @param {Agent} agent @param {Confirm} confirm */
export async function restartAgent({ name }, confirm) {
  const detail = "A message that it is working on fails. Its queue stays.";
  if (!(await confirm(`Restart ${name}?`, { detail, action: "Restart", danger: true }))) return;
  await post("/api/restart", { name });
  toast(`Restarted ${name}`);
}

/** @param {Agent} agent */
export const restartFresh = ({ name }) => post("/api/restart", { name, fresh: true });

/** @param {import("./types.js").Approval} request @param {"approve" | "deny"} answer */
export async function answerRequest({ id, agent }, answer) {
  await post(`/api/${answer}`, { id });
  toast(`${answer === "approve" ? "Approved" : "Denied"} the request of ${agent}`);
}

/** @param {Task} task @param {Confirm} confirm */
export async function mergeTask({ id, base, status }, confirm) {
  const detail = `${status === "passed" ? "It" : "It skips its review, but"} must pass the gates on the merged result.`;
  if (!(await confirm(`Merge ${id}${base && ` into ${base}`}?`, { detail, action: "Merge" }))) return;
  await post("/api/tasks/merge", { id });
  toast(`${id} is on its way to the merge queue.`);
}

/** @param {Task} task @param {Confirm} confirm */
export async function cancelTask({ id }, confirm) {
  const detail = "Work on it stops, and its branch is kept. You can retry it later.";
  if (!(await confirm(`Cancel ${id}?`, { detail, action: "Stop the task", danger: true }))) return;
  await post("/api/tasks/cancel", { id });
  toast(`Cancelled ${id}.`);
}
