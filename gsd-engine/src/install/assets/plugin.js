// {{stamp}}
// Tells the model where the gsd project stands, saves continue-here before a compaction, flags a task that was left
// unverified, and keeps finished units out of the requests. The stored history is never changed.

import { execFile } from "node:child_process";

const PROGRAM = "{{program}}";
const PATIENCE_MS = 15_000;
const ANCHOR = "<!-- gsd:anchor ";
const OPENING_ACTIONS = new Set(["start_task", "context"]);
const CLOSING_ACTIONS = new Set([
  "complete_task",
  "complete_slice",
  "plan_milestone",
  "plan_slice",
  "reassess_roadmap",
  "save_context",
  "save_research",
  "validate_milestone",
]);

/**
 * @typedef {{ status: string, input?: { action?: string }, output?: string }} ToolState
 * @typedef {{ type: string, tool?: string, state?: ToolState }} Part
 * @typedef {{ info: { role: string }, parts: Part[] }} Message
 * @typedef {{ agent?: string, model?: { providerID: string, modelID: string } }} Speaker
 * @typedef {{ reason?: string, hookSpecificOutput?: { additionalContext?: string } }} Reply
 * @typedef {{ type: string, properties: { sessionID?: string, info?: { id: string, parentID?: string } } }} Event
 * @typedef {{ path: { id: string }, body: Speaker & { parts: { type: "text", text: string }[] } }} Prompt
 * @typedef {{ session: { promptAsync: (prompt: Prompt) => Promise<unknown> } }} Client
 */

/**
 * Whether a message holds a call of `gsd_manage` that gsd accepted.
 * @param {Message} message
 * @param {Set<string>} actions
 * @param {string} [mark] Text that the reply must hold.
 */
function hasAccepted(message, actions, mark = "") {
  return message.parts.some(({ tool, state }) => {
    const isCall = tool === "gsd_gsd_manage" && actions.has(state?.input?.action ?? "");
    const output = state?.status === "completed" ? (state.output ?? "") : "";
    return isCall && /^\s*\{\s*"ok":\s*true/.test(output) && output.includes(mark);
  });
}

/**
 * Once a unit's anchor has arrived, drops all up to the end of the last finished unit. What was said since then stays,
 * and so does the person's request. A call and its result are one part of one message, so they go or stay together.
 * @param {Message[]} messages
 */
function prune(messages) {
  const anchor = messages.findLastIndex((message) => hasAccepted(message, OPENING_ACTIONS, ANCHOR));
  const closing = messages.findLastIndex((message, at) => at <= anchor && hasAccepted(message, CLOSING_ACTIONS));
  if (closing < 0) return;
  const nextTurn = messages.findIndex(({ info }, at) => at > closing && at < anchor && info.role === "user");
  if (nextTurn >= 0) {
    messages.splice(0, nextTurn);
    return;
  }
  const request = messages.findLast(({ info }, at) => at < closing && info.role === "user");
  if (request) messages.splice(0, Math.min(closing + 1, anchor), request);
}

/**
 * Runs `gsd hook`. Any failure is an empty reply.
 * @param {string} cwd
 * @param {string} event
 * @param {string} session
 * @returns {Promise<Reply>}
 */
function hook(cwd, event, session) {
  /** @type {Promise<string>} */
  const output = new Promise((resolve) => {
    const child = execFile(PROGRAM, ["hook"], { cwd, timeout: PATIENCE_MS }, (_error, stdout) => resolve(stdout));
    child.stdin?.on("error", () => {});
    child.stdin?.end(JSON.stringify({ hook_event_name: event, session_id: session, cwd }));
  });
  return output.then((text) => JSON.parse(text) ?? {}).catch(() => ({}));
}

/**
 * The entry point of opencode 1.
 * @param {{ client: Client, directory: string }} host
 */
export const Gsd = async ({ client, directory }) => {
  if (process.env.GSD_LAUNCH) return {};
  /** Kept until there is news, since a changed system prompt costs the provider's cache. @type {Map<string, Promise<Reply>>} */
  const briefings = new Map();
  /** Who is answering, in each session whose turn has not failed or been interrupted. @type {Map<string, Speaker>} */
  const turns = new Map();
  /** @type {Set<string>} */
  const subagents = new Set();

  /** @param {string} id */
  async function flagUnverified(id) {
    const speaker = turns.get(id);
    turns.delete(id);
    if (!speaker || subagents.has(id)) return;
    const { reason } = await hook(directory, "Stop", id);
    if (!reason) return;
    await client.session.promptAsync({ path: { id }, body: { ...speaker, parts: [{ type: "text", text: reason }] } });
  }

  return {
    /** @param {Speaker & { sessionID: string }} input */
    "chat.message": async ({ sessionID, agent, model }) => {
      briefings.delete(sessionID);
      turns.set(sessionID, { agent, model });
    },

    /** @type {(input: { tool: string, sessionID: string, args?: { action?: string } }) => Promise<void>} */
    "tool.execute.after": async ({ tool, sessionID, args }) => {
      if (tool === "gsd_gsd_manage" && OPENING_ACTIONS.has(args?.action ?? "")) briefings.delete(sessionID);
    },

    /** @type {(input: { sessionID?: string }, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID || subagents.has(sessionID)) return;
      const briefing = briefings.get(sessionID) ?? hook(directory, "SessionStart", sessionID);
      briefings.set(sessionID, briefing);
      const text = (await briefing).hookSpecificOutput?.additionalContext;
      if (text) system.push(text);
    },

    /** @type {(input: unknown, output: { messages: Message[] }) => Promise<void>} */
    "experimental.chat.messages.transform": async (_input, { messages }) => prune(messages),

    /** @param {{ sessionID: string }} input */
    "experimental.session.compacting": async ({ sessionID }) => {
      await hook(directory, "PreCompact", sessionID);
      briefings.delete(sessionID);
    },

    /** @param {{ event: Event }} input */
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID ?? "";
      if (type === "session.created" && properties.info?.parentID) subagents.add(properties.info.id);
      if (type === "session.error") turns.delete(id);
      if (type === "session.idle") await flagUnverified(id).catch(() => {});
    },
  };
};

/**
 * @typedef {{ sessionID: string, system: { type: "text", text: string }[], tool: string, input?: { action?: string } }} Hooked
 * @typedef {{ hook: (name: string, handle: (event: Hooked) => unknown) => Promise<unknown> }} Domain
 * @typedef {object} Sessions
 * @property {(request: { sessionID: string }) => Promise<{ parentID?: string }>} get
 * @property {(request: { sessionID: string, text: string }) => Promise<unknown>} synthetic
 */

/**
 * The entry point of opencode 2. It prunes nothing.
 * @param {{ location: { directory: string }, session?: Domain & Sessions, tool: Domain }} host
 */
async function setup({ location, session, tool }) {
  // opencode 1 may call this too, with no sessions to hook.
  if (process.env.GSD_LAUNCH || !session?.hook) return;
  /** @type {Map<string, Promise<Reply>>} */
  const briefings = new Map();

  /** Subagents are left alone. @type {(event: string, sessionID: string) => Promise<Reply>} */
  const ask = (event, sessionID) =>
    session.get({ sessionID }).then(
      ({ parentID }) => (parentID ? {} : hook(location.directory, event, sessionID)),
      () => ({}),
    );

  await session.hook("prompt", ({ sessionID }) => void briefings.delete(sessionID));
  await tool.hook("execute.after", ({ tool: name, sessionID, input }) => {
    if (name === "gsd_gsd_manage" && OPENING_ACTIONS.has(input?.action ?? "")) briefings.delete(sessionID);
  });
  await session.hook("context", async ({ sessionID, system }) => {
    const briefing = briefings.get(sessionID) ?? ask("SessionStart", sessionID);
    briefings.set(sessionID, briefing);
    const text = (await briefing).hookSpecificOutput?.additionalContext;
    if (text) system.push({ type: "text", text });
  });
  await session.hook("compaction", async ({ sessionID }) => {
    await ask("PreCompact", sessionID);
    briefings.delete(sessionID);
  });
  await session.hook("experimental.idle", async ({ sessionID }) => {
    const { reason } = await ask("Stop", sessionID);
    if (reason) await session.synthetic({ sessionID, text: reason }).catch(() => {});
  });
}

export default { id: "gsd", server: Gsd, setup };
