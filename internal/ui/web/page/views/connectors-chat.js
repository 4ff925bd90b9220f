// A chat with a connector. It continues while other views are shown. Each holds one
// of the browser's six connections, so only one has a session at a time.

import { post, stream } from "../lib/api.js";
import { actionButton, confirmDialog, fill, h, notice, toast } from "../lib/dom.js";

/**
 * @typedef {object} Line
 * @property {string} [id]
 * @property {{kind: string, text: string}} [update]
 * @property {{id: string, summary: string}} [request]
 * @property {{text: string}} [reply]
 * @property {string} [error]
 * @property {boolean} [interrupted]
 */

const PERMISSIONS = ["readonly", "standard", "elevated", "autonomous"];

/** @type {Map<string, Chat>} */
const chats = new Map();

/** @param {import("./connectors.js").Subject} subject */
export async function chatPanel({ connector }) {
  const chat = chats.get(connector) ?? new Chat(connector);
  chats.set(connector, chat);
  requestAnimationFrame(() => chat.log.scrollTo(0, chat.log.scrollHeight));
  return chat.element;
}

class Chat {
  /** @type {{id: Promise<string>, ending: AbortController} | undefined} */
  session;
  busy = false;
  /**
   * This turn's pieces of text and of thought, and its requests that are still open.
   * @type {{texts: HTMLElement[], streaming?: HTMLElement, requests: Set<HTMLElement>}}
   */
  turn = { texts: [], requests: new Set() };

  /** @param {string} connector */
  constructor(connector) {
    this.connector = connector;
    this.empty = notice("empty", "The agent starts with your first message, in the folder that crux web serves.");
    this.log = h("div", { class: "chat-log card", role: "log", "aria-label": "Chat", tabindex: 0 }, this.empty);
    this.input = h("textarea", {
      class: "grow",
      rows: 2,
      "aria-label": "Message",
      placeholder: `Message ${connector}`,
    });
    this.permission = h(
      "select",
      { value: "standard" },
      PERMISSIONS.map((name) => h("option", null, name)),
    );
    this.model = h("input", { placeholder: "its default", size: 12, autocapitalize: "off" });
    this.settings = h(
      "fieldset",
      { class: "row" },
      h("label", null, "Permission", this.permission),
      h("label", null, "Model", this.model),
    );
    this.state = h("span", { class: "muted grow", role: "status" });
    this.sendButton = actionButton("Send", () => this.send(), { class: "primary" });
    this.interruptButton = actionButton("Interrupt", async () =>
      post("/api/chat/interrupt", { id: await this.session?.id }),
    );
    this.endButton = actionButton("End chat", () => this.end());
    this.input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.sendButton.click();
    });
    const buttons = h(
      "div",
      { class: "row split-actions" },
      this.state,
      this.endButton,
      this.interruptButton,
      this.sendButton,
    );
    this.element = h(
      "div",
      { class: "stack chat" },
      this.settings,
      this.log,
      h("div", { class: "row" }, this.input),
      buttons,
    );
    this.setBusy(false);
  }

  /** @param {boolean} busy */
  setBusy(busy) {
    if ([this.interruptButton, this.endButton, this.sendButton].some((button) => button === document.activeElement))
      this.input.focus();
    this.busy = busy;
    this.sendButton.disabled = busy;
    this.interruptButton.hidden = !busy;
    this.endButton.hidden = !this.session;
    this.settings.disabled = Boolean(this.session);
    this.state.textContent = busy ? "Working…" : "";
    if (busy) return;
    for (const buttons of this.turn.requests) fill(buttons, "Not answered, and so denied");
    this.turn = { texts: [], requests: new Set() };
  }

  async send() {
    const text = this.input.value;
    if (!text.trim() || this.busy) return;
    const other = [...chats.values()].find((chat) => chat !== this && chat.session);
    if (
      other &&
      !(await confirmDialog(`End the chat with ${other.connector}?`, {
        detail: "One chat can be open at a time.",
        action: "End it",
      }))
    )
      return;
    await other?.end();

    this.session ??= this.open();
    const { id } = this.session;
    const said = this.add("user", text);
    this.log.scrollTo(0, this.log.scrollHeight);
    this.input.value = "";
    this.setBusy(true);
    try {
      await post("/api/chat/prompt", { id: await id, text });
    } catch (error) {
      said.remove();
      this.input.value = text + this.input.value;
      this.setBusy(false);
      this.add("error", /** @type {Error} */ (error).message);
    }
  }

  open() {
    const ending = new AbortController();
    const settings = {
      connector: this.connector,
      permission: this.permission.value,
      model: this.model.value.trim(),
    };
    /** @type {Promise<string>} */
    const id = new Promise((resolve, reject) => {
      let opened = false;
      /** @param {Line} line */
      const handleLine = (line) => {
        opened = true;
        if (line.id) resolve(line.id);
        else this.handleLine(line);
      };
      stream("/api/chat/open", settings, handleLine, ending.signal)
        .catch(reject)
        .then(() => {
          reject(new Error("The chat has ended."));
          this.session = undefined;
          this.setBusy(false);
          if (opened)
            this.add(
              "info",
              `${ending.signal.aborted ? "The chat has ended" : "The connection was lost"}. Your next message starts a new session.`,
            );
        });
    });
    return { id, ending };
  }

  async end() {
    const { session } = this;
    session?.ending.abort(); // the server ends a chat whose stream has gone
    await session?.id.catch(() => {});
  }

  /** @param {Line} line */
  handleLine({ update, request, reply, error, interrupted }) {
    if (update) this.update(update.kind, update.text);
    if (request) this.ask(request);
    // What was streamed may be only a part of the reply, or none of it.
    const streamed = this.turn.texts.map((piece) => piece.textContent).join("");
    if (reply && !withoutSpaces(streamed).includes(withoutSpaces(reply.text))) this.add("text", reply.text);
    else if (reply && !streamed) this.add("info", "The reply is empty.");
    if (error) this.add(interrupted ? "info" : "error", interrupted ? "Interrupted" : error);
    if (reply || error) this.setBusy(false);
  }

  /**
   * @param {string} kind
   * @param {string} text
   */
  update(kind, text) {
    const { streaming, texts } = this.turn;
    if (!text) return;
    if (streaming?.dataset.kind === kind) {
      this.keepAtEnd(() => streaming.append(text));
      return;
    }
    const entry = this.add(kind, text);
    if (kind === "text") texts.push(entry);
    if (kind === "text" || kind === "thought") this.turn.streaming = entry;
  }

  /** @param {{id: string, summary: string}} request */
  ask({ id, summary }) {
    const { requests } = this.turn;
    /** @param {boolean} allow */
    const answer = async (allow) => {
      await post("/api/chat/answer", { id: await this.session?.id, request: id, allow });
      requests.delete(buttons);
      if (this.busy && !this.turn.requests.size) this.state.textContent = "Working…";
      this.input.focus();
      fill(buttons, allow ? "Allowed" : "Denied");
    };
    const buttons = h(
      "div",
      { class: "row" },
      actionButton("Allow", () => answer(true), { class: "primary" }),
      actionButton("Deny", () => answer(false)),
    );
    requests.add(buttons);
    this.state.textContent = "Waiting for you";
    this.add("request", [h("strong", null, "The agent asks for permission"), h("pre", null, summary), buttons]);
    if (!this.element.isConnected) toast(`${this.connector} asks for permission in its chat`);
  }

  /**
   * @param {string} kind
   * @param {import("../lib/dom.js").Child} content
   */
  add(kind, content) {
    const entry = h("div", { "data-kind": kind }, content);
    this.turn.streaming = undefined;
    this.empty.remove();
    this.keepAtEnd(() => this.log.append(entry));
    return entry;
  }

  /** @param {() => void} change changes the log, which stays scrolled to its end if it was there */
  keepAtEnd(change) {
    const { log } = this;
    const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
    change();
    if (atEnd) log.scrollTo(0, log.scrollHeight);
  }
}

/** @param {string} text */
const withoutSpaces = (text) => text.replace(/\s/g, "");
