// The way to the hook client. `hardwon install` puts SETUP above this, and a host's part below.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";

// These hosts wait for a plugin for ever. The client keeps a shorter deadline of its own.
const DEADLINE_MS = 3000;
const LONGEST_REPLY = 2 ** 20;

// What the client printed. Null if it could not start, which leaves the turn to the next.
function run([program, ...args], input, cwd, deadline) {
  return new Promise((resolve) => {
    const child = spawn(program, args, { cwd, stdio: ["pipe", "pipe", "ignore"] });
    const timer = setTimeout(giveUp, deadline - Date.now());
    let printed = "";
    function end(result) {
      clearTimeout(timer);
      resolve(result);
    }
    function giveUp() {
      end("");
      child.kill("SIGKILL");
      child.stdout?.destroy();
    }
    child.on("error", () => end(null));
    child.on("close", (code) => end(code ? null : printed));
    child.stdout.setEncoding("utf8").on("data", (piece) => {
      if ((printed += piece).length > LONGEST_REPLY) giveUp();
    });
    child.stdin.on("error", () => {}).end(input);
  }).catch(() => null);
}

// A host takes what a hook throws for the failure of the tool, or of the whole turn.
function quietly(work) {
  return async (...args) => {
    try {
      return await work(...args);
    } catch {
      return undefined;
    }
  };
}

let told = Promise.resolve();

const send = quietly(async (after, args, payload, field) => {
  const input = JSON.stringify(payload);
  await after;
  const deadline = Date.now() + DEADLINE_MS;
  // Not the host's own folder: one process may serve many projects.
  const cwd = existsSync(payload.cwd) ? payload.cwd : "/";
  for (const client of SETUP.clients) {
    const printed = await run([...client, ...args], input, cwd, deadline);
    if (printed === null) continue;
    const text = JSON.parse(printed || "{}")[field];
    return typeof text === "string" ? text : undefined;
  }
});

// Text for the model, if there is any.
function ask(event, payload) {
  return send(told, [event], payload, "context");
}

// For what the host does not wait for. It still arrives before anything later.
function tell(event, payload) {
  return (told = ask(event, payload));
}

// Why the call is denied, if it is.
function askGuard(payload) {
  return send(told, SETUP.guard, payload, "deny");
}

// No process is started for a result that Hardwon has no use for.
function isWanted(tool, error) {
  if (SETUP.shells.includes(tool)) return true;
  if (error === undefined) return SETUP.fileTools.includes(tool);
  return SETUP.errors.some((words) => error.includes(words));
}
