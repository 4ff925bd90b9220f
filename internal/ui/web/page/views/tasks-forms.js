// Adding a task, and answering one. A draft stays until the supervisor has confirmed it.

import { post } from "../lib/api.js";
import { fill, h, setText, submitButton, withCode } from "../lib/dom.js";
import { loadDraft, newKey, saveDraft } from "../lib/drafts.js";
import { isClosed } from "../lib/format.js";
import { subscribe } from "../lib/live.js";
import { actionOf, retryLabel } from "../lib/waits.js";

/** @typedef {import("../lib/types.js").Task} Task */

/**
 * A form around one text.
 * @param {string} name the key of its draft
 * @param {HTMLTextAreaElement} text
 * @param {HTMLElement[]} choices
 * @param {HTMLButtonElement} button
 * @param {(text: string) => Promise<string>} deliver returns the text to show on success
 */
function draftForm(name, text, choices, button, deliver) {
  const result = h("p", { class: "outcome", role: "status" });
  const save = () => saveDraft(name, text.value);
  const controls = h("div", { class: "row end" }, choices, button);
  const element = h("form", { oninput: save, onsubmit: send }, text, controls, result);
  text.value = loadDraft(name) ?? "";
  text.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) button.click();
  });

  /** @param {Event} event */
  async function send(event) {
    event.preventDefault();
    if (text.readOnly) return;
    text.readOnly = true;
    result.classList.remove("bad");
    try {
      setText(result, await deliver(text.value));
      text.value = "";
      save();
    } catch (error) {
      result.classList.add("bad");
      fill(result, withCode(error));
    }
    text.readOnly = false;
  }
  return element;
}

/**
 * Replaces a select's options, but keeps the chosen one.
 * @param {HTMLSelectElement} select
 * @param {string[]} values "" stands for none
 */
function setOptions(select, values) {
  const chosen = select.value;
  const all = [...new Set(chosen ? [...values, chosen] : values)];
  if (JSON.stringify(all) === JSON.stringify([...select.options].map((option) => option.value))) return;
  fill(select, ...all.map((value) => h("option", { value, selected: value === chosen }, value || "nothing")));
}

/** @param {AbortSignal} signal */
export function newTask(signal) {
  const placeholder = "Describe a task. Ctrl+Enter adds it.";
  const text = h("textarea", { "aria-label": "New task", rows: 2, required: true, placeholder });
  const to = h("select", { name: "to", required: true, onchange: saveChoices });
  const after = h("select", { name: "after", onchange: saveChoices });
  const saved = loadDraft("task choices");
  if (saved?.to) setOptions(to, [saved.to]);
  if (saved?.after) setOptions(after, [saved.after]);
  const button = submitButton("Add task");
  const choices = [h("label", null, "For", to), h("label", null, "After", after)];
  const form = draftForm("task", text, choices, button, add);
  const advice = h(
    "p",
    { class: "muted" },
    ["No agent has a worktree. Give one ", h("code", null, "worktree: true"), " in .crux/config.yaml, and run "],
    [h("code", null, "crux reload"), "."],
  );

  function saveChoices() {
    saveDraft("task choices", { to: to.value, after: after.value });
  }

  /** An add whose response was lost may have arrived, so the same task is sent again with the same key. */
  async function add() {
    const tasks = [{ text: text.value.trim(), to: to.value, after: after.value ? [after.value] : [] }];
    const last = loadDraft("task attempt");
    const plan = JSON.stringify(last?.tasks) === JSON.stringify(tasks) ? last : { tasks, key: newKey() };
    saveDraft("task attempt", plan);
    /** @type {Task[]} */
    const [added] = await post("/api/tasks/add", plan);
    // If the person has left the view, it may show the draft again on their return, and must reuse the key.
    if (!signal.aborted) saveDraft("task attempt", null);
    after.value = "";
    saveChoices();
    return `Added ${added.id} for ${added.to}.`;
  }

  /** @param {import("../lib/types.js").Team} team */
  function setAddresses({ agents }) {
    const withWorktree = agents.filter((agent) => agent.worktree);
    const roles = withWorktree
      .map((agent) => agent.role)
      .filter((role) => role && !agents.some(({ name }) => name === role));
    setOptions(to, [...roles, ...withWorktree.map((agent) => agent.name)]);
    form.hidden = !withWorktree.length;
    advice.hidden = !form.hidden;
  }
  subscribe("status", setAddresses, signal);

  /** @param {Task[]} tasks */
  function setTasks(tasks) {
    const open = tasks.filter((task) => !isClosed(task));
    setOptions(after, ["", ...open.map((task) => task.id)]);
  }
  return { element: h("section", { class: "card new-task", "aria-label": "Add a task" }, form, advice), setTasks };
}

/** @param {string} id */
export function retryForm(id) {
  const text = h("textarea", { rows: 2 });
  const button = submitButton("");
  const element = draftForm(`answer ${id}`, text, [], button, async (text) => {
    await post("/api/tasks/retry", { id, text });
    return "";
  });

  /** @param {Task} task */
  function update(task) {
    const { status, detail, needs_person } = task;
    const asks = status === "needs_input";
    const isProposed = status === "proposed" && !needs_person;
    const hidden = !needs_person && !["proposed", "failed", "cancelled", "reverted"].includes(status);
    if (hidden && element.contains(document.activeElement)) element.closest("main")?.focus({ preventScroll: true });
    element.hidden = hidden;
    text.required = isProposed;
    text.placeholder = text.ariaLabel = asks ? "Your answer" : "Anything to tell its agent";
    setText(button, isProposed || (needs_person && actionOf(task) !== "retry") ? "Send back" : retryLabel(task));
    button.dataset.about = detail; // an answer is for one question
  }
  return { element, update };
}
