// @ts-check
// A chat page for tests. `verbs` lists what the last line of a prompt can ask for. The query string turns on `habits`:
//   skin=NAME  use this markup, from `skins`
//   keep=N     show only the last N messages
//   redraw     rebuild every message at each change
//   button     Enter does not send
//   late=GATE  load only when a gate opens
//   private    require a cookie, which opening the gate "sign-in" sets
//   instant    begin an answer at once, before the page can be captured
//   cap=N      the input holds only N characters
//   clip=N     send only N characters
//   routes     give a conversation the path /c/ID
//   mute       do not show the prompt
//   render     show a prompt as Markdown, folded after 300 characters, and as a title in a side bar
//   quiet      put the prompt in no request but the one for the answer
//   noisy      keep a subscription open, and report each prompt in requests that never end
//   brief      report only 100 characters of a prompt
//   slice=N    show a prompt whole, but the verb "post" sends only N characters
//   pack=NAME  the verb "post" compresses its body
//   sign       show Stop while a request for an answer is open
//   lag        draw a stream slowly
//   html       treat an answer as markup
//   lazy       put messages off the screen, where the browser need not lay them out
const habits = new URLSearchParams(location.search);

/** @type {Record<string, {input: string, own: string, answer: string, stop: string}>} */
const skins = {
  plain: {
    input: '<textarea id="prompt"></textarea>',
    own: '<div class="line" data-text></div>',
    answer: '<div class="line said" data-text></div>',
    stop: '<button id="stop">Stop</button>',
  },
  named: {
    input: '<textarea id="prompt"></textarea>',
    own: '<div class="line"><b>Alice </b><span data-text></span></div>',
    answer: '<div class="line" data-text></div>',
    stop: '<button id="stop">Stop</button>',
  },
  dated: {
    input: '<textarea id="prompt"></textarea>',
    own: '<div class="line" data-text></div>',
    answer: '<div class="line said"><time>new</time> <span data-text></span> <i>just now</i></div>',
    stop: '<button id="stop">Stop</button>',
  },
  bootstrap: {
    input: '<textarea id="prompt"></textarea>',
    own: '<div class="line ms-auto" data-text></div>',
    answer: '<div class="line me-auto user-select-all" data-text></div>',
    stop: '<button id="stop">Stop</button>',
  },
  claude: {
    input: '<div data-testid="chat-input" class="tiptap ProseMirror" contenteditable="true"><p><br></p></div>',
    own: '<div data-testid="user-message" data-text></div>',
    answer: '<div data-is-streaming="false"><div class="font-claude-response" data-text></div><button>Retry</button></div>',
    stop: '<button aria-label="Stop response">■</button>',
  },
  m365: {
    input: '<span id="m365-chat-editor-target-element" role="combobox" data-lexical-editor="true" contenteditable="true"></span>',
    own: '<div class="fai-UserMessage" data-text></div>',
    answer: '<div data-testid="copilot-message-div"><h6>Copilot said:</h6>' +
      '<div data-testid="markdown-reply" data-text></div><div data-testid="markdown-reply"></div></div>',
    stop: '<button class="fai-SendButton" aria-label="Stop generating">■</button>',
  },
};
const skin = skins[habits.get("skin") ?? "plain"];
const list = /** @type {HTMLElement} */ (document.querySelector("#list"));
const footer = /** @type {HTMLElement} */ (document.querySelector("footer"));

// A conversation with an address also shows in another tab.
const storage = () => (location.pathname.startsWith("/c/") ? localStorage : sessionStorage);
const storageKey = () => (habits.has("routes") ? location.pathname : "messages");

/** @typedef {{kind: "own"|"answer", text: string}} Message */
/** @type {Message[]} */
const messages = JSON.parse(storage()[storageKey()] ?? "[]");
/** @type {WeakMap<Message, HTMLElement>} */
const drawn = new WeakMap();

/** @param {string} html @returns {any} */
const make = (html) => document.createRange().createContextualFragment(html).firstElementChild;
/** @param {string} name */
const gate = (name) => fetch("/gate/" + name, { cache: "no-store" });
/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const input = make(skin.input);
const stop = make(skin.stop);
let sentAt = 0;

/** @param {string} text @returns {HTMLElement[]} */
function render(text) {
  const plain = text.replace(/^\d+\. |[*`[]|\]\(.*?\)/gm, "");
  const folded = plain.length > 300 ? plain.slice(0, 300) + "… Show more" : plain;
  return folded.split("\n").map((line) => Object.assign(document.createElement("p"), { textContent: line }));
}

function draw() {
  messages.splice(0, messages.length - Number(habits.get("keep") ?? Infinity));
  storage()[storageKey()] = JSON.stringify(messages);
  list.replaceChildren(...messages.filter((message) => message.kind !== "own" || !habits.has("mute")).map((message) => {
    const element = !habits.has("redraw") && drawn.get(message) || make(skin[message.kind]);
    const box = element.querySelector("[data-text]") ?? element;
    if (message.kind === "own" && habits.has("render")) box.replaceChildren(...render(message.text));
    else box[message.kind === "answer" && habits.has("html") ? "innerHTML" : "textContent"] = message.text;
    if (habits.has("lazy")) element.style.cssText = "content-visibility: auto; position: absolute; top: -9000px";
    drawn.set(message, element);
    return element;
  }));
}

/** @param {string} text */
function fill(text) {
  input["value" in input ? "value" : "textContent"] = text;
}

/** @param {string} topic @returns {Message[]} */
const earlier = (topic) => ["first", "second"].flatMap((nth) =>
  [{ kind: "own", text: `the ${nth} question of ${topic}` }, { kind: "answer", text: `the ${nth} answer of ${topic}` }]);

/** @param {Message[]} others */
function show(others) {
  messages.splice(0, Infinity, ...others);
  draw();
}

/** @param {string} path */
const route = (path) => history.pushState(null, "", path + location.search);
let request = new AbortController();

/** What a person or the page may do at any time. The word !NAME in an answer runs one. @type {Record<string, () => unknown>} */
const acts = {
  switch: () => { route("/c/other"); show(earlier("another chat")); },
  swap: () => show(earlier("another chat")),
  new: () => { route("/new"); show([]); },
  rename: () => { route("/c/" + crypto.randomUUID()); draw(); },
  remount: async () => {
    const kept = messages.splice(0).map((message) => ({ ...message }));
    acts.rename();
    await pause(100);
    show(kept);
  },
  leave: () => { location.href = location.href.replace("127.0.0.1", "localhost"); return pause(1000); },
  reload: () => { location.reload(); return pause(1000); },
  history: async () => { show([...earlier("this chat"), ...messages]); await pause(100); },
  ask: async () => { fill("say the answer to a person"); await send(); },
  stop: () => stop.click(),
  abort: () => request.abort(),
  press: () => Object.assign(footer.appendChild(make("<button>■</button>")), { onclick: acts.abort }).click(),
  drawn: () => fetch("/drawn", { cache: "no-store" }),
  part: () => {},
  hide: () => stop.remove(),
  age: () => { for (const e of list.querySelectorAll("time, i")) e.textContent = e.matches("i") ? "2 minutes ago" : "old"; },
  adorn: () => list.lastElementChild.append(make("<button>Copy</button>"), make("<small>40 tokens</small>")),
};

/**
 * Writes an answer a word at a time. A word @GATE waits for that gate, or for Stop.
 * @param {string} text @param {"stop"|"aria-busy"|"none"} sign what shows meanwhile
 */
async function write(text, sign = "stop") {
  /** @type {Message} */
  let message = { kind: "answer", text: "" };
  const stopped = new Promise((resolve) => { stop.onclick = () => resolve("stopped"); });
  if (sign === "stop") footer.append(stop);
  list.ariaBusy = String(sign === "aria-busy");
  messages.push(message);
  for (const word of text.split(/(?<= )/)) {
    if (word.startsWith("!")) await acts[word.slice(1).trim()]();
    else if (!word.startsWith("@")) message.text += word;
    if (word === "!part ") {
      message = { kind: "answer", text: "" };
      messages.push(message);
    }
    draw();
    if (await Promise.race([stopped, word.startsWith("@") ? gate(word.slice(1).trim()) : pause(10)]) === "stopped") break;
  }
  stop.remove();
  list.ariaBusy = "false";
}

/**
 * Writes an answer as the server streams it, with no busy indicator. The page disconnects at [DONE], and hides JSON.
 * @param {string} address @param {RequestInit} options
 */
async function receive(address, options) {
  /** @type {Message} */
  const message = { kind: "answer", text: "" };
  let drawing = Promise.resolve();
  request = new AbortController();
  if (habits.has("sign")) footer.append(stop);
  try {
    const response = await fetch(address, { ...options, signal: request.signal });
    messages.push(message);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      for (const word of read.value.split(/(?<= )/)) {
        if (word.startsWith("!")) await pause(200).then(acts[word.slice(1).trim()]);
        else if (word.startsWith("[DONE]")) request.abort();
        else if (habits.has("lag")) drawing = drawing.then(() => { message.text += word; draw(); return pause(400); });
        else if (!word.startsWith("{")) message.text += word;
        draw();
      }
    }
  } catch {} // the part that has arrived stays, as if it were complete
  stop.remove();
}

/** @param {string} rest @param {() => void} leave */
function answerAfter(rest, leave) {
  sessionStorage.pending = rest;
  leave();
}

/** @type {Record<string, (rest: string, prompt: string) => unknown>} */
const verbs = {
  say: (rest) => write(rest),
  stream: (_, prompt) => receive("/stream", { method: "POST", body: JSON.stringify({ prompt }) }),
  fetch: (rest) => receive("/stream?" + btoa(rest).replaceAll("=", ""), {}),
  post: async (rest, prompt) => {
    const text = new Blob([prompt.slice(0, Number(habits.get("slice") ?? Infinity))]).stream();
    const packed = habits.has("pack") ? text.pipeThrough(new CompressionStream(/** @type {any} */ (habits.get("pack")))) : text;
    await receive("/stream?" + btoa(rest).replaceAll("=", ""), { method: "POST", body: await new Response(packed).arrayBuffer() });
  },
  events: (rest) => { // each word is an event, and the page hangs up at [DONE]
    const source = new EventSource("/stream?" + btoa(rest).replaceAll("=", ""));
    const message = { kind: "answer", text: "" };
    messages.push(message);
    source.onmessage = ({ data }) => {
      if (data === "[DONE]") source.close();
      else message.text += data + " ";
      draw();
    };
  },
  socket: (rest, prompt) => { // the server sends each word back, and the socket stays open after [DONE]
    const socket = new WebSocket("/socket");
    const message = { kind: "answer", text: "" };
    messages.push(message);
    socket.onopen = async () => {
      for (const word of [prompt, ...rest.split(" "), "[DONE]"]) {
        if (/^~\d/.test(word)) await pause(Number(word.slice(1)));
        else socket.send(word);
        await pause(20);
      }
    };
    socket.onmessage = ({ data }) => {
      if (data !== prompt && data !== "[DONE]") message.text += data + " ";
      draw();
    };
  },
  after: async (rest) => { // the first word is an action, which comes before the answer
    await pause(100);
    await acts[rest.split(" ")[0]]();
    await write(rest.replace(/\S+ /, ""));
  },
  away: (rest) => pause(100).then(acts[rest]),
  asked: async (rest) => { await write(rest, "none"); await acts.ask(); },
  whole: (rest, prompt) => show([{ kind: "own", text: prompt }, { kind: "answer", text: rest }]),
  busy: (rest) => write(rest, "aria-busy"),
  think: async (rest) => { await pause(Number(rest)); await write("thought", "none"); },
  timed: async () => {
    await write("word ".repeat(20));
    messages[messages.length - 1].text = String(performance.now() - sentAt);
    draw();
  },
  echo: (_, prompt) => write("You wrote " + prompt),
  reload: (rest) => answerAfter(rest, () => location.reload()),
  navigate: (rest) => answerAfter(rest, () => { sessionStorage.messages = "[]"; location.href = "/other" + location.search; }),
  forget: () => location.reload(),
  alert: (rest) => { alert("Notice"); return write(rest); },
  freeze: () => { // hangs the tab as an endless loop would, but leaves the processor free
    const request = new XMLHttpRequest();
    request.open("GET", "/gate/thaw", false);
    request.send();
  },
  draft: async (rest) => {
    fill(rest);
    await write("drafted");
    await gate("draft");
    await send();
  },
  vanish: async (rest) => { input.remove(); await write("gone"); await gate(rest); footer.prepend(input); },
  expire: async () => { const done = write("expired"); await signIn("sign-in-again"); await done; },
};

async function send() {
  sentAt = performance.now();
  const prompt = (input.value ?? input.innerText.trim()).slice(0, Number(habits.get("clip") ?? Infinity));
  const [, verb, rest] = /(\S*) ?(.*)$/.exec(prompt.split("\n").pop()) ?? [];
  fill("");
  if (habits.has("routes") && !location.pathname.startsWith("/c/")) acts.rename();
  if (habits.has("render")) document.body.prepend(Object.assign(make("<div></div>"), { textContent: prompt.slice(0, 40) }));
  if (habits.has("noisy")) fetch("/gate/analytics", { method: "POST", body: prompt, signal: AbortSignal.timeout(20000) }).catch(() => {});
  if (verb !== "whole") show([...messages, { kind: "own", text: prompt }]);
  const noted = fetch("/prompt?" + location.pathname, { method: "POST", body: habits.has("quiet") ? "" : prompt.slice(0, habits.has("brief") ? 100 : Infinity) });
  await (habits.has("instant") || noted);
  await (verbs[verb] ?? verbs.echo)(rest, prompt);
}

/** @param {string} name the gate that stands for a person's signing in */
async function signIn(name) {
  const form = make('<form id="login"><h1>Welcome</h1><input type="password"></form>');
  input.remove();
  footer.prepend(form);
  await gate(name);
  document.cookie = "signed=in; max-age=3600";
  form.replaceWith(input);
}

async function load() {
  if (habits.has("late")) await gate(habits.get("late") ?? "");
  if (habits.has("private") && !document.cookie.includes("signed=in")) await signIn(habits.get("private") || "sign-in");
  input.onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || event.shiftKey || habits.has("button")) return;
    event.preventDefault();
    send();
  };
  if (habits.has("cap")) input.oninput = () => fill((input.value ?? input.textContent).slice(0, Number(habits.get("cap"))));
  if (habits.has("noisy")) gate("subscription");
  footer.append(input, Object.assign(make('<button id="send">Send</button>'), { onclick: send }));
  draw();
  const pending = sessionStorage.pending;
  delete sessionStorage.pending;
  if (pending) await write(pending);
}
load();
