// The tasks as a board, or one of them in full.

import { get } from "../lib/api.js";
import { fill, h, notice, setChildren, setText, useStyle } from "../lib/dom.js";
import { badge, clock, isClosed, needsPerson, pullLink, taskLink, taskTitle } from "../lib/format.js";
import { elements, keyed } from "../lib/keyed.js";
import { subscribe, teamPlaceholder } from "../lib/live.js";
import { whenPointerIdle } from "../lib/throttle.js";
import { reasonContent, reasonText, waitControls } from "../lib/waits.js";
import { taskDetail } from "./tasks-detail.js";
import { newTask } from "./tasks-forms.js";

/** @typedef {import("../lib/types.js").Task} Task */

const columnNames = ["Needs you", "Waiting", "Working", "Checking", "Proposed", "Ended"];

/** How many ended tasks show at first, and how many more with each press. */
const endedPage = 20;

/** @param {Task} task */
function columnOf(task) {
  const { status } = task;
  if (needsPerson(task)) return "Needs you";
  if (isClosed(task)) return "Ended";
  return { waiting: "Waiting", working: "Working", proposed: "Proposed" }[status] ?? "Checking";
}

/** @param {Task} a @param {Task} b */
const latestFirst = (a, b) => Date.parse(b.updated) - Date.parse(a.updated);

/** The task that was open last, whose card takes the focus on the way back. */
let visited = "";

/**
 * The address holds the open task, as in #/tasks?id=t3.
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  await useStyle("/views/tasks.css");
  if (signal.aborted) return;
  const id = new URLSearchParams(location.hash.split("?")[1]).get("id");
  const { element, update } = id ? taskDetail(id, signal) : board(signal);
  const waiting = teamPlaceholder(signal);
  root.append(waiting);

  /** @param {Task[]} tasks */
  function show(tasks) {
    waiting.replaceWith(element);
    update(tasks);
    const left = [...root.querySelectorAll("a")].find((link) => link.dataset.id === visited);
    visited = id ?? "";
    left?.focus();
  }
  subscribe("tasks", show, signal);

  // The stream has no tasks if the supervisor refuses to list them. This request shows the error.
  const explain = () => get("/api/tasks", {}, signal).catch((error) => fill(waiting, notice("error", error)));
  subscribe("online", () => waiting.isConnected && explain(), signal);
}

/** @param {AbortSignal} signal */
function board(signal) {
  /** @type {Task[]} */
  let tasks = [];
  let endedLimit = endedPage;
  const form = newTask(signal);
  const older = h("button", { class: "small", onclick: showOlder }, "Show older");
  const columns = columnNames.map((name) => {
    const count = h("span", { class: "muted" });
    const list = h("div", { class: "stack" });
    const element = h("section", { class: "stage", "aria-label": name }, h("h2", null, name, " ", count), list);
    return { name, count, list, element };
  });
  const grid = h("div", { class: "board" }, elements(columns));
  const empty = notice(
    "empty",
    "No tasks yet. A task is done on a branch of its own, and merged once it passes.",
    h("p", null, "Add one above, or run ", h("code", null, "crux task add TEXT --to ROLE"), "."),
    h("p", null, h("code", null, "crux run PLAN.yaml"), " adds a whole plan."),
  );
  const cardsOf = keyed((/** @type {Task} */ task) => task.id, card);

  function placeCards() {
    const groups = Map.groupBy(tasks, columnOf);
    const ended = groups.get("Ended")?.sort(latestFirst) ?? [];
    const shown = columnNames.map((name) => (name === "Ended" ? ended.slice(0, endedLimit) : (groups.get(name) ?? [])));
    const cards = elements(cardsOf(shown.flat()));
    const focused = /** @type {HTMLElement | null} */ (grid.querySelector(".task-card :focus"));
    for (const [at, { name, count, list, element }] of columns.entries()) {
      const own = cards.splice(0, shown[at].length);
      setText(count, String(groups.get(name)?.length ?? ""));
      element.classList.toggle("bare", !own.length);
      element.hidden = name === "Proposed" && !own.length; // most teams propose nothing
      setChildren(list, name === "Ended" && ended.length > endedLimit ? [...own, older] : own);
    }
    // A card loses the focus as it changes columns.
    focused?.focus({ preventScroll: true });
    grid.hidden = !tasks.length;
    empty.hidden = !grid.hidden;
  }

  function showOlder() {
    const { list } = columns[columns.length - 1];
    endedLimit += endedPage;
    placeCards();
    list.children[endedLimit - endedPage]?.querySelector("a")?.focus();
  }

  const render = whenPointerIdle(grid, placeCards, signal);
  /** @param {Task[]} now */
  function update(now) {
    tasks = now;
    form.setTasks(tasks);
    render();
  }
  const heading = h("h1", { class: "visually-hidden" }, "Tasks");
  return { element: h("div", { class: "stack" }, heading, form.element, grid, empty), update };
}

/** @param {Task} task */
function card({ id }) {
  const link = h("a", { class: "task", href: taskLink(id), "data-id": id });
  const controls = waitControls();
  // A failed task has ended, so it has no wait, but it is a person who moves it on.
  const retry = h("div", { class: "row" }, h("a", { class: "button small primary", href: taskLink(id) }, "Retry"));
  const pull = h("div", { class: "row" });
  const element = h("div", { class: "card task-card" }, link, pull, controls.element, retry);
  /** @param {Task} task */
  function update(task) {
    const reason = reasonText(task).slice(0, 300).split("\n")[0];
    controls.update(task);
    // The link is made again only for another address, so that it keeps the focus.
    if (pull.dataset.address !== task.pr) fill(pull, task.pr && pullLink(task.pr, "Pull request"));
    pull.dataset.address = task.pr;
    pull.hidden = !task.pr;
    retry.hidden = task.status !== "failed";
    element.classList.toggle("needs", task.needs_person || task.waits_for?.person === true);
    element.classList.toggle("stuck", task.stranded || task.status === "failed");
    fill(
      link,
      h("span", { class: "row" }, h("strong", { class: "grow clip" }, id), badge(task.status)),
      h("span", { class: "lines" }, taskTitle(task)),
      reason && h("span", { class: "lines reason" }, reasonContent(task, reason)),
      !!task.risks?.length && h("span", { class: "lines reason" }, `Risks: ${task.risks.join(", ")}`),
      !!task.left_out?.length &&
        h("span", { class: "lines reason" }, `Left out: ${task.left_out.map(({ path }) => path).join(", ")}`),
      h(
        "span",
        { class: "row muted" },
        h("span", { class: "grow clip" }, task.agent || `for ${task.to}`),
        h("time", null, clock(task.updated)),
      ),
    );
  }
  return { element, update };
}
