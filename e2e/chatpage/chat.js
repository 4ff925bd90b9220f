// @ts-check
// A chat page. The query holds its habits:
//   skin=NAME  the markup, from `skins`     keep=N   only the last N messages stay
//   redraw     every change draws all anew  button   Enter does not send
//   late=GATE  it loads when a gate opens   private  it wants a cookie, which the gate "sign-in" gives
//   instant    an answer begins before anyone can look at the page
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

/** @typedef {{kind: "own"|"answer", text: string}} Message */
/** @type {Message[]} */
const messages = JSON.parse(sessionStorage.messages ?? "[]");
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

function draw() {
  messages.splice(0, messages.length - Number(habits.get("keep") ?? Infinity));
  sessionStorage.messages = JSON.stringify(messages);
  list.replaceChildren(...messages.map((message) => {
    const element = !habits.has("redraw") && drawn.get(message) || make(skin[message.kind]);
    (element.querySelector("[data-text]") ?? element).textContent = message.text;
    drawn.set(message, element);
    return element;
  }));
}

/** @param {string} text */
function fill(text) {
  input["value" in input ? "value" : "textContent"] = text;
}

/**
 * Writes an answer a word at a time. A word @GATE waits for that gate, or for Stop.
 * @param {string} text @param {"stop"|"aria-busy"|"none"} sign what shows meanwhile
 */
async function write(text, sign = "stop") {
  /** @type {Message} */
  const message = { kind: "answer", text: "" };
  const stopped = new Promise((resolve) => { stop.onclick = () => resolve("stopped"); });
  if (sign === "stop") footer.append(stop);
  list.ariaBusy = String(sign === "aria-busy");
  messages.push(message);
  for (const word of text.split(/(?<= )/)) {
    if (!word.startsWith("@")) message.text += word;
    draw();
    if (await Promise.race([stopped, word.startsWith("@") ? gate(word.slice(1).trim()) : pause(10)]) === "stopped") break;
  }
  stop.remove();
  list.ariaBusy = "false";
}

/** @param {string} rest @param {() => void} leave */
function answerAfter(rest, leave) {
  sessionStorage.pending = rest;
  leave();
}

/** @type {Record<string, (rest: string, prompt: string) => unknown>} */
const verbs = {
  say: (rest) => write(rest),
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
  const prompt = input.value ?? input.innerText.trim();
  fill("");
  messages.push({ kind: "own", text: prompt });
  draw();
  const noted = fetch("/prompt", { method: "POST", body: prompt });
  await (habits.has("instant") || noted);
  const [, verb, rest] = /(\S*) ?(.*)$/.exec(prompt.split("\n").pop()) ?? [];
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
  footer.append(input, Object.assign(make('<button id="send">Send</button>'), { onclick: send }));
  draw();
  const pending = sessionStorage.pending;
  delete sessionStorage.pending;
  if (pending) await write(pending);
}
load();
