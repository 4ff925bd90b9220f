// A plugin of OpenCode's terminal interface, which gives turns, tool calls and
// permission requests to crux's hook. It imports no package, so nothing is installed.

import { spawn } from "node:child_process";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

/** Returns a function that runs the hook on each report, one after another. */
function reporter([program, ...args]) {
  let last = Promise.resolve();
  const run = (payload) =>
    new Promise((done) => {
      const hook = spawn(program, args, { stdio: ["pipe", "ignore", "ignore"] });
      hook.on("error", done).on("close", done);
      hook.stdin.on("error", () => {}).end(payload);
    });
  return (report) => {
    const payload = JSON.stringify(report);
    last = last.then(() => run(payload)).catch(() => {});
  };
}

/** Returns the text of an error from the server's log. The server itself gives only a reference. */
async function loggedError(dir, ref) {
  // The log is written about once a second.
  for (let tries = 0; ref && tries < 12; tries++) {
    await sleep(250);
    for (const name of await readdir(dir)) {
      const [, entry] = (await readFile(`${dir}/${name}`, "utf8")).split(` ref=${ref} error=`);
      if (entry) {
        return JSON.parse(entry.match(/^"(?:[^"\\]|\\.)*"/)[0]);
      }
    }
  }
}

async function tui(api, { hook, progress, store, log }) {
  const report = reporter(hook);
  const calls = new Map(); // the tool calls that run, by id
  const background = new Map(); // what each subagent in the background does, by its session
  let prompt; // the newest user message, until its text has come
  let turn;
  let taken = 0; // how many prompts the server has taken
  let touchedAt = 0; // when the file that shows progress was last written

  // After an error OpenCode reports idle twice, the first time before it has stored the step. So a
  // turn ends only when it is idle and has no open step.
  function endIfOver() {
    if (turn?.status === "idle" && !turn.step) {
      const { session, since, error } = turn;
      const running = [...background].map(([id, description]) => ({ id, description }));
      report({ event: "turn_ended", session, since, error, store, background: running });
      turn = undefined;
    }
  }

  function onText(part) {
    const finished = part.synthetic && [...background.keys()].find((id) => part.text.includes(id));
    if (part.messageID !== prompt?.id || (part.synthetic && !finished)) {
      return;
    }
    background.delete(finished);
    const since = prompt.time.created;
    prompt = undefined;
    taken++;
    if (turn?.session !== part.sessionID || turn.status !== "busy") {
      turn = { session: part.sessionID, since };
      report({ event: "turn_started", session: turn.session, prompt: part.text, unprompted: Boolean(finished) });
    } else if (finished) {
      turn.since = since; // the answer that counts is the one to this
    }
  }

  function onTool({ callID: id, tool, state }) {
    const ended = state.status === "completed" || state.status === "error";
    const call = { id, tool, input: state.input };
    if (state.status === "running" && turn && !calls.has(id)) {
      calls.set(id, call);
      report({ event: "tool_started", ...call });
    } else if (ended && calls.delete(id)) {
      const detached = state.metadata?.background === true;
      if (detached) {
        background.set(state.metadata.sessionId, state.input.description);
      }
      report({ event: "tool_ended", ...call, failed: state.status === "error", detached });
    }
  }

  async function onRefusal({ sessionID: session, parts }, since, refusal) {
    const before = taken;
    report({ event: "turn_started", session, prompt: parts.find((part) => !part.synthetic)?.text });
    const reason = await loggedError(log, (refusal.cause?.body ?? refusal).data?.ref).catch(() => {});
    if (taken === before) {
      report({ event: "turn_ended", session, since, store, error: { data: { message: reason ?? refusal.message } } });
    }
  }

  const handlers = {
    "message.updated"({ info }) {
      if (info.role === "user" && !api.state.session.get(info.sessionID)?.parentID && !info.summary) {
        prompt = info;
      } else if (info.role === "assistant" && info.sessionID === turn?.session) {
        turn.step = info.time.completed ? undefined : info.id;
        endIfOver();
      }
    },
    "message.part.updated"({ part }) {
      if (part.type === "text") {
        onText(part);
      } else if (part.type === "tool") {
        onTool(part);
      }
    },
    // The model's thoughts reach neither the screen nor the store until they have ended.
    "message.part.delta"() {
      if (performance.now() - touchedAt > 250) {
        touchedAt = performance.now();
        writeFile(progress, "").catch(() => {});
      }
    },
    "session.status"({ sessionID, status }) {
      // An idle that comes before the first busy is the last turn's.
      if (sessionID === turn?.session && (turn.status || status.type !== "idle")) {
        turn.status = status.type === "idle" ? "idle" : "busy";
        endIfOver();
      }
    },
    "session.error"({ sessionID, error }) {
      if (sessionID === turn?.session) {
        turn.error = error;
      } else if (error?.name === "MessageAbortedError") {
        background.delete(sessionID); // it will never report
      }
    },
    "permission.asked"({ permission, patterns, metadata, tool }) {
      // The request can overtake the start of its call.
      const { command, filepath: filePath } = metadata ?? {};
      const input = command || filePath ? { command, filePath } : (calls.get(tool?.callID)?.input ?? patterns);
      if (turn || background.size > 0) {
        report({ event: "permission_requested", id: tool?.callID, tool: permission, input });
      }
    },
  };
  for (const [name, handle] of Object.entries(handlers)) {
    api.event.on(name, (event) => handle(event.properties));
  }

  // No event reports a prompt that the server refuses, as it does when one of the user's plugins
  // throws.
  const sessions = api.client?.session;
  const send = sessions?.prompt?.bind(sessions);
  if (send) {
    sessions.prompt = (request, options) => {
      const [before, since] = [taken, Date.now()];
      const sent = send(request, options);
      sent.catch((refusal) => taken === before && !turn && onRefusal(request, since, refusal)).catch(() => {});
      return sent;
    };
  }
}

export default { id: "crux", tui };
