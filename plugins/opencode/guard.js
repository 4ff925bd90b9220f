// A plugin of OpenCode's server, which gives each tool call to crux's guard before it runs.
// It imports no package, so nothing is installed.

import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";

/** Resolves to why the guard refuses a call, or to "". A guard that fails refuses too. */
async function ask([program, ...args], call) {
  const guard = spawn(program, args);
  const exited = new Promise((resolve, reject) => guard.on("error", reject).on("close", resolve));
  guard.stdin.on("error", () => {}).end(JSON.stringify(call));
  const [refusal, failure, status] = await Promise.all([text(guard.stdout), text(guard.stderr), exited]);
  return status === 0 ? refusal : failure || "crux's guard has failed";
}

/** Has the server run a command, which proves that its shell is crux's script. No model is asked. */
async function runFirstCommand(sessions) {
  const { data } = await sessions.create({ body: { title: "crux tries its sandbox" } });
  const path = { id: data.id };
  const body = { agent: "build", model: { providerID: "crux", modelID: "none" }, command: "true" };
  await sessions.shell({ path, body }).finally(() => sessions.delete({ path }));
}

async function server({ client, directory }, { guard }) {
  await ask(guard, {});
  // Not awaited, since the server answers only once its plugins have loaded.
  runFirstCommand(client.session).catch(() => {});
  return {
    async "tool.execute.before"({ tool }, { args }) {
      const refusal = await ask(guard, { tool, args, directory });
      if (refusal) {
        throw new Error(refusal);
      }
    },
  };
}

export default { id: "crux-guard", server };
