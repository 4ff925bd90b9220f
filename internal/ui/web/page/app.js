// The page's entry point: navigation between the views, and the header that all of them share.
//
// Each view is in views/, and what several use is in lib/. Read lib/dom.js for how elements are built, and
// lib/live.js for how the team's state arrives. There is no build step: tsc only checks the types in the comments.

import { fill, h, notice, setText, toast, withCode } from "./lib/dom.js";
import { needsPerson } from "./lib/format.js";
import { subscribe } from "./lib/live.js";
import { guardButtons } from "./lib/press-guard.js";

/** Each view is views/FILE.js, which exports `mount(root, signal)`. The signal aborts when the person leaves it. */
const views = [
  { path: "team", label: "Team", file: "team" },
  { path: "tasks", label: "Tasks", file: "tasks" },
  { path: "flow", label: "Flow", file: "flow" },
  { path: "messages", label: "Messages", file: "messages" },
  { path: "connectors", label: "Connectors", file: "connectors" },
  { path: "traffic", label: "Traffic", file: "traffic" },
  { path: "settings/agents", label: "Settings", file: "scripts" },
];

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

const main = find("main");
const links = views.map((view) => h("a", { href: `#/${view.path}` }, view.label));
let mounted = new AbortController();
let viewLabel = "";
let project = "crux";
/** @type {string[]} */
let needingPerson = [];
/** @type {Record<"agents" | "tasks", string[]>} */
const needingByKind = { agents: [], tasks: [] };

async function route() {
  const path = `${location.hash.slice(2).split("?")[0]}/`;
  const view = views.find((view) => path.startsWith(`${view.path}/`)) ?? views[0];
  for (const [at, link] of links.entries()) link.ariaCurrent = views[at] === view ? "page" : null;
  mounted.abort();
  mounted = new AbortController();
  const { signal } = mounted;
  const root = h("div", { class: `view view-${view.file}` });
  const loading = notice("loading", "Loading…");
  // The focused element is about to be removed, so keep the keyboard's focus in the page.
  if (main.contains(document.activeElement)) main.focus();
  main.replaceChildren(loading, root);
  viewLabel = view.label;
  main.ariaLabel = view.label;
  updateTitle();
  try {
    const { mount } = await import(`./views/${view.file}.js`);
    loading.remove();
    if (!signal.aborted) await mount(root, signal);
  } catch (error) {
    if (signal.aborted) return;
    const reload = h("button", { onclick: () => location.reload() }, "Reload");
    main.replaceChildren(notice("error", error, reload));
  }
}

function updateTitle() {
  document.title = `${needingPerson.length ? `(${needingPerson.length}) ` : ""}${viewLabel} · ${project}`;
}

/** @param {Partial<typeof needingByKind>} change the agents or the tasks that need a person */
function showNeeding(change) {
  const { agents, tasks } = Object.assign(needingByKind, change);
  const now = [...agents, ...tasks];
  const added = now.filter((name) => !needingPerson.includes(name));
  if (added.length) find("#spoken").replaceChildren(`Waiting for you: ${added.join(", ")}`);
  needingPerson = now;
  setText(find("#needed"), `${now.length} ${now.length === 1 ? "needs" : "need"} you`);
  find("#needed").setAttribute("href", agents.length ? "#/team" : "#/tasks");
  find('nav [href="#/tasks"]').classList.toggle("needs", tasks.length > 0);
  find("#needed").hidden = !now.length;
  updateTitle();
}

subscribe("status", (team) => {
  project = team.project;
  setText(find("#project"), project);
  showNeeding({ agents: team.agents.filter((agent) => agent.needs_person).map((agent) => agent.name) });
});

subscribe("tasks", (tasks) => {
  showNeeding({ tasks: tasks.filter(needsPerson).map((task) => `task ${task.id}`) });
});

subscribe("offline", (reason) => {
  document.body.classList.toggle("offline", reason !== "");
  fill(find("#offline"), reason !== "" && withCode(`Offline: ${reason}`));
  if (reason) showNeeding({ agents: [], tasks: [] });
});

guardButtons((why) => toast(why, "error"));
find("nav").append(...links);
find("#skip").addEventListener("click", () => main.focus());
find("#needed").addEventListener("click", () => main.scrollTo(0, 0));
addEventListener("hashchange", route);
route();
