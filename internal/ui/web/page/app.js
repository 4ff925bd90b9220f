// The shell: navigation between views, and what must show on all of them.

import { guardButtons } from "./lib/aim.js";
import { fill, h, notice, setText, toast, withCode } from "./lib/dom.js";
import { needsYou } from "./lib/format.js";
import { subscribe } from "./lib/live.js";

/** Each view is views/FILE.js, which exports `mount(root, signal)`. The signal ends it. */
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
const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

const main = part("main");
const links = views.map((view) => h("a", { href: `#/${view.path}` }, view.label));
let mounted = new AbortController();
let shown = "";
let project = "crux";
/** @type {string[]} */
let needing = [];
/** @type {Record<"agents" | "tasks", string[]>} */
const needy = { agents: [], tasks: [] };

async function route() {
  const path = `${location.hash.slice(2).split("?")[0]}/`;
  const view = views.find((view) => path.startsWith(`${view.path}/`)) ?? views[0];
  for (const [at, link] of links.entries()) link.ariaCurrent = views[at] === view ? "page" : null;
  mounted.abort();
  mounted = new AbortController();
  const { signal } = mounted;
  const root = h("div", { class: `view view-${view.file}` });
  const loading = notice("loading", "Loading…");
  // A link that is about to go would leave the keyboard nowhere.
  if (main.contains(document.activeElement)) main.focus();
  main.replaceChildren(loading, root);
  main.ariaLabel = shown = view.label;
  entitle();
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

function entitle() {
  document.title = `${needing.length ? `(${needing.length}) ` : ""}${shown} · ${project}`;
}

/** @param {Partial<typeof needy>} change the agents or the tasks that need a person */
function announce(change) {
  const { agents, tasks } = Object.assign(needy, change);
  const now = [...agents, ...tasks];
  const added = now.filter((name) => !needing.includes(name));
  if (added.length) part("#spoken").replaceChildren(`Waiting for you: ${added.join(", ")}`);
  needing = now;
  setText(part("#needed"), `${now.length} ${now.length === 1 ? "needs" : "need"} you`);
  part("#needed").setAttribute("href", agents.length ? "#/team" : "#/tasks");
  part('nav [href="#/tasks"]').classList.toggle("needs", tasks.length > 0);
  part("#needed").hidden = !now.length;
  entitle();
}

subscribe("status", (team) => {
  project = team.project;
  setText(part("#project"), project);
  announce({ agents: team.agents.filter((agent) => agent.needs_person).map((agent) => agent.name) });
});

subscribe("tasks", (tasks) => {
  announce({ tasks: tasks.filter(needsYou).map((task) => `task ${task.id}`) });
});

subscribe("offline", (reason) => {
  document.body.classList.toggle("offline", reason !== "");
  fill(part("#offline"), reason !== "" && withCode(`Offline: ${reason}`));
  if (reason) announce({ agents: [], tasks: [] });
});

guardButtons((why) => toast(why, "error"));
part("nav").append(...links);
part("#skip").addEventListener("click", () => main.focus());
part("#needed").addEventListener("click", () => main.scrollTo(0, 0));
addEventListener("hashchange", route);
route();
