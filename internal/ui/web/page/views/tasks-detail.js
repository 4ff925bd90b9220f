// One task: the reason for its status, what a person can do, its story, its thread, its diff and its gates.

import { cancelTask, mergeLabel, mergeTask, revertTask } from "../lib/actions.js";
import { actionButton, fill, h, notice, setChildren, setText } from "../lib/dom.js";
import { exchange } from "../lib/exchange.js";
import { followMessages } from "../lib/feed.js";
import { badge, clock, isClosed, needsPerson, pullLink, taskLink, tone } from "../lib/format.js";
import { elements, keyed } from "../lib/keyed.js";
import { actionOf, reasonContent, reasonText, waitControls } from "../lib/waits.js";
import { pager } from "./messages-thread.js";
import { diffPanel } from "./tasks-diff.js";
import { retryForm } from "./tasks-forms.js";
import { gatesPanel } from "./tasks-gates.js";
import { storyPanel } from "./tasks-story.js";

/** @typedef {import("../lib/types.js").Task} Task */

const clip = 2000;

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function taskDetail(id, signal) {
  /** @type {Task} */
  let task;
  const status = h("span", { role: "status" });
  const merge = actionButton("Merge", (confirm) => mergeTask(task, confirm), { hidden: true });
  const cancel = actionButton("Cancel task", (confirm) => cancelTask(task, confirm), {
    class: "danger",
    hidden: true,
  });
  const revert = actionButton("Revert", (confirm) => revertTask(task, confirm), { class: "danger", hidden: true });
  const actions = h("div", { class: "row actions" }, merge, cancel, revert);
  const back = h("a", { class: "button", href: "#/tasks" }, "← Board");
  const head = h("header", { class: "row" }, back, h("h1", { class: "clip" }, id), status, actions);
  const firstLine = h("p");
  const more = h("pre", { class: "scroll" });
  const controls = waitControls(["merge", "retry"]); // those are in the header and in the form
  const reason = h("div", null, firstLine, more, controls.element);
  const retry = retryForm(id);
  const facts = h("dl");
  const about = h("section", { class: "card stack", "aria-label": "Task" }, reason, retry.element, facts);
  const thread = threadPanel(signal);
  const diff = diffPanel(id, signal);
  const gates = gatesPanel(id, signal);
  const story = storyPanel(id, signal);
  const work = h("div", { class: "stack work" }, story.element, diff.element, gates.element);
  const body = h("div", { class: "parts" }, about, work, thread.element);
  const element = h("div", { class: "stack detail" }, head);

  /** @param {Task[]} tasks */
  function update(tasks) {
    const found = tasks.find((task) => task.id === id);
    if (!found) return setChildren(element, [head, notice("empty", `There is no task ${id}.`)]);
    if (JSON.stringify(found) === JSON.stringify(task)) return;
    task = found;
    setChildren(element, [head, body]);
    fill(status, badge(task.status));
    // The buttons follow the status, but it is the supervisor that decides, and says why it refuses.
    const focused = [merge, cancel, revert].find((button) => button === document.activeElement);
    merge.hidden = !task.branch || !needsPerson(task) || task.status === "proposed"; // that is merged on the forge
    setText(merge, mergeLabel(task));
    merge.classList.toggle("primary", actionOf(task) === "merge");
    cancel.hidden = isClosed(task);
    revert.hidden = task.status !== "merged" || !task.commit || !!task.reverts;
    revert.dataset.about = task.commit;
    // The steps that a task takes by itself change nothing about cancelling it.
    merge.dataset.about = cancel.dataset.about = needsPerson(task) ? `${task.status} ${task.detail}` : "";
    if (focused?.hidden) back.focus();
    const [first, ...rest] = reasonText(task).trim().split("\n");
    fill(firstLine, reasonContent(task, first));
    setText(more, rest.join("\n"));
    reason.hidden = !first;
    reason.className = `banner ${task.needs_person || task.waits_for?.person ? "warn" : tone(task.status)}`;
    controls.update(task);
    more.scrollTop = more.scrollHeight; // a gate's result, like a question, is at the end
    retry.update(task);
    fill(facts, ...factsOf(task));
    thread.follow(task.thread);
    story.update(task);
    diff.update(task);
    gates.update(task);
  }
  return { element, update };
}

/** @param {Task} task */
function factsOf(task) {
  /** @param {string} id */
  const link = (id) => h("a", { href: taskLink(id) }, id);
  /** @param {string[]} ids */
  const links = (ids = []) => ids.length > 0 && ids.flatMap((id) => [link(id), " "]);
  const mergedAs = task.commit && `, as ${task.commit.slice(0, 10)}`;
  const facts = {
    Risks: task.risks?.join(", "),
    "Left out": task.left_out?.map(({ path, reason }) => `${path} (${reason})`).join("\n"),
    "Pull request": task.pr && pullLink(task.pr),
    Title: task.title && !task.text.startsWith(task.title.replace(/…$/, "")) && task.title,
    Task: task.text,
    Summary: !reasonText(task).includes(task.summary.trim()) && task.summary,
    Agent: task.agent || `for ${task.to}`,
    Issue: task.issue && `#${task.issue}`,
    Priority: task.priority,
    Check: task.check && h("code", null, task.check),
    Files: task.files && h("code", null, task.files.join("\n")),
    After: links(task.after),
    "Stacked on": task.stacked_on && link(task.stacked_on),
    Reverts: task.reverts && links([task.reverts, ...(task.also_reverts ?? [])]),
    Dependents: links(task.dependents),
    "Part of": task.parent && link(task.parent),
    Parts: links(task.parts),
    Branch: task.branch && h("code", null, `${task.branch} → ${task.base}${mergedAs}`),
    Tries: task.retries + task.rounds > 0 && `sent back ${task.retries}×, reviewed ${task.rounds}×`,
    Added: `${clock(task.created)}, by ${task.from}`,
  };
  return Object.entries(facts).map(([name, value]) => (value ? [h("dt", null, name), h("dd", null, value)] : null));
}

/** @param {AbortSignal} signal */
function threadPanel(signal) {
  const log = h("div", { class: "log", role: "log" });
  const paging = pager("Earlier messages");
  const props = { class: "card stack", "aria-label": "Thread", hidden: true };
  const element = h("section", props, h("h2", null, "Thread"), paging.element, log);
  const exchanges = keyed(
    (/** @type {import("../lib/types.js").Message} */ message) => message.id,
    (message) => exchange(message, clip),
  );

  /** @param {string} thread "" until the task starts, and the same ever after */
  function follow(thread) {
    if (!thread || !element.hidden) return;
    element.hidden = false;
    /** @param {import("../lib/feed.js").Feed} state */
    const show = (state) => {
      setChildren(log, elements(exchanges(state.messages)));
      paging.update(state, feed);
    };
    const feed = followMessages({ thread, last: 20, clip }, show, signal);
  }
  return { element, follow };
}
