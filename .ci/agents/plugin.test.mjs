// The opencode plugin's own decisions, with a stand-in for `gsd hook`. The Rust tests run it in opencode itself.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import plugin, { Gsd } from "../../gsd-engine/src/install/assets/plugin.js";

/** @import { Hooked, Message, Prompt } from "../../gsd-engine/src/install/assets/plugin.js" */

const directory = mkdtempSync(join(tmpdir(), "gsd-plugin-"));
after(() => rmSync(directory, { recursive: true }));

/** @param {string} script What `gsd hook` does. */
async function load(script) {
  writeFileSync(join(directory, "{{program}}"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  process.env.PATH = directory;
  /** @type {Prompt[]} */
  const prompts = [];
  const hooks = await Gsd({ directory, client: { session: { promptAsync: async (prompt) => prompts.push(prompt) } } });
  assert.ok(hooks.event);
  return { hooks, prompts };
}

/** @type {(action: string, output: string) => Message} */
const call = (action, output) => ({
  info: { role: "assistant" },
  parts: [{ type: "tool", tool: "gsd_gsd_manage", state: { status: "completed", input: { action }, output } }],
});

/** @type {Record<string, Message>} */
const MESSAGES = {
  user: { info: { role: "user" }, parts: [] },
  work: { info: { role: "assistant" }, parts: [] },
  start: call("start_task", '{"ok":true,"prompt":"<!-- gsd:anchor Q001 -->"}'),
  done: call("complete_task", '{"ok":true}'),
  refused: call("complete_task", '{"ok":false}'),
};

for (const [history, sent] of [
  ["user work user start work", "user work user start work"],
  ["user start work done user work", "user start work done user work"],
  ["user start work refused start", "user start work refused start"],
  ["user start work done start work start", "user start work start"],
  ["user start done work user work user start", "user work user start"],
]) {
  test(`of "${history}" the model is sent "${sent}"`, async () => {
    const { hooks } = await load("exit 0");
    const messages = history.split(" ").map((name) => MESSAGES[name]);
    await hooks["experimental.chat.messages.transform"]({}, { messages });
    assert.deepEqual(messages, sent.split(" ").map((name) => MESSAGES[name]));
  });
}

test("a flag goes to the agent that stopped, unless the person interrupted it", async () => {
  const { hooks, prompts } = await load(`echo '{"reason": "Not verified."}'`);
  /** @param {string} type */
  const tell = (type) => hooks.event({ event: { type, properties: { sessionID: "a" } } });
  await hooks["chat.message"]({ sessionID: "a", agent: "plan" });
  await tell("session.error");
  await tell("session.idle");
  assert.equal(prompts.length, 0);
  await hooks["chat.message"]({ sessionID: "a", agent: "plan" });
  await tell("session.idle");
  const parts = [{ type: "text", text: "Not verified." }];
  assert.deepEqual(prompts, [{ path: { id: "a" }, body: { agent: "plan", model: undefined, parts } }]);
});

test("a broken gsd adds nothing and throws nothing", async () => {
  const { hooks } = await load("echo nonsense; exit 3");
  const output = { system: [] };
  await hooks["experimental.chat.system.transform"]({ sessionID: "a" }, output);
  assert.deepEqual(output.system, []);
});

test("opencode 2 is briefed and flagged, but not its subagents", async () => {
  await load(`echo '{"reason": "Not verified.", "hookSpecificOutput": {"additionalContext": "Here."}}'`);
  /** @type {Map<string, (event: Hooked) => unknown>} */
  const handlers = new Map();
  /** @type {unknown[]} */
  const sent = [];
  /** @type {(name: string, handle: (event: Hooked) => unknown) => Promise<unknown>} */
  const hook = async (name, handle) => handlers.set(name, handle);
  await plugin.setup({
    location: { directory },
    tool: { hook },
    session: {
      hook,
      get: async ({ sessionID }) => (sessionID === "child" ? { parentID: "a" } : {}),
      synthetic: async (message) => sent.push(message),
    },
  });
  /** @type {Hooked["system"]} */
  const system = [];
  const events = ["a", "child"].map((sessionID) => ({ sessionID, system, tool: "" }));
  await Promise.all(events.flatMap((event) => ["context", "experimental.idle"].map((name) => handlers.get(name)?.(event))));
  assert.deepEqual(system, [{ type: "text", text: "Here." }]);
  assert.deepEqual(sent, [{ sessionID: "a", text: "Not verified." }]);
});
