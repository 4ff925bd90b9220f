// What a person can do to an agent, a request or a task, from any view.

import { post } from "./api.js";
import { toast } from "./dom.js";
import { taskLink } from "./format.js";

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

/** @param {Task} task a merge under `merge: pr` goes only as far as a pull request */
export const mergeLabel = (task) => (task.by_pr ? "Propose" : "Merge");

/** @param {Task} task @param {Confirm} confirm */
export async function mergeTask(task, confirm) {
  const { id, base, status, by_pr, risks } = task;
  const subject = status === "passed" ? "It" : "It skips its review, but";
  const accepted = risks?.length ? ` You accept its risks: ${risks.join(", ")}.` : "";
  const detail = `${subject} must pass the gates${by_pr ? "" : " on the merged result"}.${accepted}`;
  const question = by_pr ? `Propose ${id} as a pull request?` : `Merge ${id}${base && ` into ${base}`}?`;
  if (!(await confirm(question, { detail, action: mergeLabel(task) }))) return;
  await post("/api/tasks/merge", { id });
  toast(`${id} is on its way to ${by_pr ? "its pull request" : "the merge queue"}.`);
}

/** @param {Task} task @param {Confirm} confirm */
export async function cancelTask({ id, pr }, confirm) {
  const detail = `${pr ? "Its pull request is closed" : "Work on it stops"}, and its branch is kept. You can retry it later.`;
  if (!(await confirm(`Cancel ${id}?`, { detail, action: "Stop the task", danger: true }))) return;
  await post("/api/tasks/cancel", { id });
  toast(`Cancelled ${id}.`);
}

/** @param {Task} task @param {Confirm} confirm */
export async function revertTask({ id, base }, confirm) {
  const detail = `A new task takes it out of ${base}, through the gates. What depends on it stays.`;
  if (!(await confirm(`Revert ${id}?`, { detail, action: "Revert", danger: true }))) return;
  /** @type {Task} */
  const revert = await post("/api/tasks/revert", { id });
  location.hash = taskLink(revert.id);
}
