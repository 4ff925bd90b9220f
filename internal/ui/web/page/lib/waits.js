// Why an agent or a task waits, and the buttons for what a person can do about it.
//
// The supervisor gives the reason as `waits_for.text`, and the command that a person would run. This file finds
// the button that does the same as that command. It never looks at a wait's cause or text.

import { answerRequest, mergeLabel, mergeTask, restartAgent, restartFresh, resumeAgent } from "./actions.js";
import { actionButton, fill, h, withCode } from "./dom.js";
import { taskLink } from "./format.js";
import { current } from "./live.js";

/** @typedef {import("./types.js").Agent} Agent */
/** @typedef {import("./types.js").Task} Task */
/** @typedef {import("./types.js").WaitsFor} WaitsFor */
/** @typedef {"approve" | "resume" | "fresh" | "restart" | "merge" | "retry"} Action */

/** @type {[RegExp, Action][]} the commands that have a button; the first match counts */
const commands = [
  [/^crux approve /, "approve"],
  [/^crux resume /, "resume"],
  [/^crux restart .* --fresh$/, "fresh"],
  [/^crux restart /, "restart"],
  [/^crux task merge /, "merge"],
  [/^crux task retry /, "retry"],
];

/**
 * Returns why something waits or, if it does not, its detail line.
 * @param {Agent | Task} subject
 */
export const reasonText = (subject) => subject.waits_for?.text ?? subject.detail;

/**
 * Returns the action that ends a wait, if the page has a button for it.
 * @param {Agent | Task} subject
 */
export const actionOf = ({ waits_for }) => commands.find(([pattern]) => pattern.test(waits_for?.command ?? ""))?.[1];

/**
 * Prepares a reason, or a part of it, for the page. A request keeps its backticks, as it has to read as it runs.
 * @param {Agent | Task} subject
 * @param {string} text
 */
export const reasonContent = (subject, text) => (actionOf(subject) === "approve" ? text : withCode(text));

/**
 * A row with the buttons that end a wait, or else with its command.
 * @param {Action[]} [omitted] the actions for which the caller has a button of its own
 */
export function waitControls(omitted = []) {
  const element = h("div", { class: "row wait-controls", hidden: true });
  /** @type {Agent | Task} */
  let subject;
  let shown = "";

  /** @param {Agent | Task} next */
  function update(next) {
    subject = next;
    const wait = subject.waits_for;
    const action = actionOf(subject);
    const command = !wait || (action && omitted.includes(action)) ? "" : wait.command;
    // The buttons are rebuilt only for another command, so that they keep the focus.
    if (command !== shown) {
      if (element.contains(document.activeElement)) element.closest("main")?.focus({ preventScroll: true });
      fill(element, command && controlsFor(action, command, () => subject));
    }
    shown = command;
    element.hidden = !command;
    for (const button of element.querySelectorAll("button")) button.dataset.about = `${wait?.text}\n${wait?.advice}`;
    for (const link of element.querySelectorAll("a")) link.textContent = retryLabel(/** @type {Task} */ (subject));
  }
  return { element, update };
}

/** @param {Task} task */
export const retryLabel = (task) => (task.status === "needs_input" ? "Answer" : "Retry");

/**
 * @param {Action | undefined} action
 * @param {string} command
 * @param {() => Agent | Task} subject returns its latest state
 */
function controlsFor(action, command, subject) {
  const props = { class: "small primary" };
  const task = () => /** @type {Task} */ (subject());
  // A task may have the wait of an agent, which is the one with the same command.
  const agent = () => stillThere(current("status")?.agents.find((agent) => agent.waits_for?.command === command));
  const request = () => stillThere(current("approvals")?.find(({ id }) => command === `crux approve ${id}`));
  switch (action) {
    case "approve":
      return [
        actionButton("Approve", (confirm) => confirmApproval(request(), confirm), props),
        actionButton("Deny", () => answerRequest(request(), "deny"), { class: "small danger" }),
      ];
    case "resume":
      return actionButton("Resume", (confirm) => resumeAgent(agent(), confirm), props);
    case "fresh":
      return actionButton("Restart fresh", () => restartFresh(agent()), props);
    case "restart":
      return actionButton("Restart", (confirm) => restartAgent(agent(), confirm), props);
    case "merge":
      return actionButton(mergeLabel(task()), (confirm) => mergeTask(task(), confirm), props);
    case "retry": // the task's page has the field for the answer
      return h("a", { class: "button small primary", href: taskLink(task().id) });
    default:
      return h("span", null, "In a terminal: ", withCode(subject().waits_for?.advice || `\`${command}\``));
  }
}

/**
 * A card may show only the start of a request, so the person is shown all of it first.
 * @param {import("./types.js").Approval} request
 * @param {import("./dom.js").Confirm} confirm
 */
async function confirmApproval(request, confirm) {
  const options = { detail: h("pre", null, request.summary), action: "Approve" };
  if (await confirm(`Approve the request of ${request.agent}?`, options)) await answerRequest(request, "approve");
}

/**
 * @template T
 * @param {T | undefined} found
 */
function stillThere(found) {
  if (!found) throw new Error("Nothing was done, since that wait has just ended.");
  return found;
}
