/**
 * Watches a chat page from the start of each document, since the evidence of who wrote a message may be gone by
 * crux's next poll. It stores the functions that watch.lua calls on the window.
 * @param {{input: string, message: string, generating?: string}} selectors
 * @param {{list: Function, echo: Function, read: Function, turn: Function}} make the other scripts
 */
(selectors, make) => {
  /** How many of the last messages identify a conversation. */
  const KEY_COUNT = 12;
  /** An answer that ends within this time of a key press or a click was stopped by it. */
  const PRESS_MS = 1000;
  const STOP = /^\W*stop(\s+(generat|respon|stream|answer|writ)\w*)?\W*$/i;
  const slot = Symbol.for("crux.watch");
  if (window !== window.top) return;
  window[slot]?.close();

  const list = make.list(selectors);
  const echoes = make.echo(list);
  let turn;
  /** The keys of messages that have shown in the agent's conversation. @type {Set<string>} */
  let known = new Set();
  /** The key that each of those messages last had. @type {WeakMap<Element, string>} */
  const knownAs = new WeakMap();
  /** A WebSocket that the page used in this turn has closed cleanly. */
  let closedCleanly = false;
  /** The wordings (see echo.js) of what a person last typed in that conversation, and the elements that show it. */
  let typedWordings = [];
  let personEchoes = [];
  /** When Escape was last pressed during generation, and when Escape or any button was last pressed. */
  let escapedAt = -Infinity;
  let pressedAt = -Infinity;

  /** @param {Element[]} all */
  const lastKeys = (all) => all.slice(-KEY_COUNT).map(list.key);

  /** @param {Element} e @returns {boolean} whether it was seen in the agent's conversation, perhaps shorter */
  function isKnown(e) {
    const key = list.key(e);
    const was = knownAs.get(e);
    return known.has(key) || (known.has(was) && key.startsWith(was)) || [...known].some((other) => list.alike(key, other));
  }

  /** @param {Element[]} all */
  function learn(all) {
    for (const e of all.slice(-KEY_COUNT).filter(list.key)) {
      const key = list.key(e);
      // Drop the message's earlier, shorter key, which would also match many other answers.
      if (key.startsWith(knownAs.get(e))) known.delete(knownAs.get(e));
      knownAs.set(e, key);
    }
    known = new Set([...known, ...lastKeys(all).filter(Boolean)].slice(-200));
  }

  /** @param {Element[]} all @returns {boolean} whether most of the last messages are known */
  function familiar(all) {
    const last = all.slice(-KEY_COUNT).filter(list.key);
    return 2 * last.filter(isKnown).length >= Math.max(1, Math.min(last.length, known.size));
  }

  /** @param {Element[]} changed */
  function step(changed) {
    const all = list.messages();
    list.noteGrowth(all);
    if (!list.sign() && performance.now() - escapedAt < PRESS_MS) turn?.stop();
    const sent = echoes.find(changed, typedWordings, all).filter((echo) => echo.exact);
    personEchoes = [...personEchoes.filter((e) => e.isConnected), ...sent.slice(-1).map((echo) => echo.element)];
    const showsTurn = turn?.step(all, changed, personEchoes);
    if (showsTurn || personEchoes.length > 0 || familiar(all)) learn(all);
  }

  /** @param {MutationRecord} record @returns {Element[]} */
  function changedBy(record) {
    if (record.type === "attributes") return [];
    const nodes = record.type === "childList" ? [...record.addedNodes] : [record.target];
    return nodes.map((node) => (node instanceof Element ? node : node.parentElement)).filter(Boolean);
  }

  /** @param {Event} event */
  function noteTyping({ target }) {
    const text = target.closest?.(selectors.input) && (target.value ?? target.textContent);
    if (text?.trim() && (turn || familiar(list.messages()))) typedWordings = echoes.describe(text);
  }

  /**
   * Detects a click on a stop button. One button often both sends and stops, and `generating` may match a
   * message that has buttons of its own.
   * @param {Event} event
   */
  function noteClick({ target }) {
    const button = target.closest?.("button, a, input, [role=button]");
    if (!button) return;
    if (turn?.begun()) pressedAt = performance.now();
    const label = button.ariaLabel || button.title || button.value || button.textContent;
    if (button.contains(list.sign() ?? null) || STOP.test(label)) turn?.stop();
  }

  /** @param {KeyboardEvent} event */
  function noteKey({ key }) {
    if (key !== "Escape") return;
    pressedAt = performance.now();
    if (list.sign()) escapedAt = pressedAt;
  }

  const observer = new MutationObserver((records) => step([...new Set(records.flatMap(changedBy))]));
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: Boolean(selectors.generating) });
  const listening = new AbortController();
  for (const [type, listener] of Object.entries({ input: noteTyping, click: noteClick, keydown: noteKey })) {
    addEventListener(type, listener, { capture: true, signal: listening.signal });
  }

  /** Records how a WebSocket closed, which the debug protocol does not report. @param {CloseEvent} event */
  function noteClose({ wasClean, code }) {
    closedCleanly = wasClean && [1000, 1005].includes(code);
  }

  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = new Proxy(send, {
    apply(_, socket, message) {
      if (turn) socket.addEventListener("close", noteClose, { signal: listening.signal });
      return Reflect.apply(send, socket, message);
    },
  });

  /** Identifies the conversation that the page shows. @param {Element[]} all */
  const place = (all) => ({ address: location.href, keys: all.some(list.key) ? JSON.stringify(lastKeys(all).filter(Boolean)) : "" });

  window[slot] = {
    /** Tells what the page shows between turns. @param {{known?: string, stop?: boolean}} ask */
    status(ask) {
      const all = list.messages();
      const generating = Boolean(list.sign()) || list.busy(all.at(-1));
      if (ask.stop) list.sign()?.closest("button, [role=button]")?.click();
      const seen = JSON.parse(ask.known || "[]");
      const keys = lastKeys(all).filter(Boolean);
      if (known.size === 0) known = new Set(seen);
      const same = keys.length === seen.length && keys.every((key, i) => list.alike(key, seen[i]));
      return { ...place(all), familiar: familiar(all), same, generating };
    },

    /** Begins a turn, just before its prompt is sent. @param {{prompt: string}} ask */
    begin(ask) {
      const all = list.messages();
      const old = { count: all.length, left: all.length, keys: lastKeys(all) };
      const memory = { wordings: echoes.describe(ask.prompt), address: location.href, old, parts: [], dropped: [] };
      turn = make.turn(list, echoes, make.read, memory, false);
      known = new Set(old.keys.filter(Boolean));
      typedWordings = [];
      personEchoes = [];
      escapedAt = -Infinity;
      closedCleanly = false;
      return JSON.stringify(memory);
    },

    /** Returns the turn's state. After a reload, it restores the turn from `memory`. @param {{memory: string}} ask */
    look(ask) {
      const resumed = !turn;
      turn ??= make.turn(list, echoes, make.read, JSON.parse(ask.memory), true);
      step(resumed && document.body ? [document.body] : []);
      return { ...turn.look(), ...place(list.messages()), hung_up: closedCleanly, pressed: performance.now() - pressedAt < PRESS_MS };
    },

    end() {
      turn = undefined;
    },

    close() {
      observer.disconnect();
      listening.abort();
      WebSocket.prototype.send = send;
    },
  };
}
