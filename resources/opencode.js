// hotcold's plugin for OpenCode. `hotcold install` writes this file, and `hotcold uninstall` removes it.
import { execFile } from "node:child_process";

const settings = {};

const GUARDED = ["bash", "write", "edit", "apply_patch"];
const TOOLS = [...GUARDED, "read", "hotcold_forget"];
// Longer than the hook allows itself.
const TIMEOUT_MS = 10_000;

// Resolves to the hook's answer, and to an empty one if anything goes wrong.
function runHook(event) {
  const { command, args } = settings.hooks.all[0];
  return new Promise((resolve) => {
    const child = execFile(command, args, { timeout: TIMEOUT_MS, windowsHide: true }, (_, out) =>
      resolve(out),
    );
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  })
    .then((out) => JSON.parse(out))
    .then((answer) => ({ ...answer, ...answer.hookSpecificOutput }))
    .catch(() => ({}));
}

export const Hotcold = async ({ client, directory }) => {
  const scripted = process.argv[2] === "run";
  const chats = new Map();
  // Hooks take turns, so that they are heard in order and the last can be waited for.
  let queue = Promise.resolve();

  async function describe(id) {
    const found = await client.session.get({ path: { id } }).catch(() => null);
    const parent = found?.data?.parentID;
    const names = parent
      ? { session_id: (await chatOf(parent)).names.session_id, agent_id: id }
      : { session_id: id };
    return { names, source: "startup", block: null, said: [], compacting: false };
  }

  function chatOf(id) {
    if (!chats.has(id)) chats.set(id, describe(id));
    return chats.get(id);
  }

  function tell(id, name, fields) {
    return (queue = queue.then(async () => {
      const { names } = await chatOf(id);
      const event = { hook_event_name: name, cwd: directory, scripted, ...names, ...fields };
      const answer = await runHook(event);
      const message = answer.systemMessage;
      if (message && scripted) console.error(message);
      else if (message) client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {});
      return answer;
    }));
  }

  async function blockOf(id) {
    const chat = await chatOf(id);
    const name = chat.names.agent_id ? "SubagentStart" : "SessionStart";
    return (chat.block ??= tell(id, name, { source: chat.source }));
  }

  return {
    async config(config) {
      const { command, args, env } = settings.mcpServers.hotcold;
      config.mcp ??= {};
      const ours = { type: "local", command: [command, ...args], environment: env };
      config.mcp.hotcold = { ...ours, ...config.mcp.hotcold };
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      await blockOf(sessionID);
      (await chatOf(sessionID)).speaker = { agent: message.agent, model: message.model };
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      if (!typed.length && parts.some((part) => part.synthetic)) return;
      const { additionalContext: text } = await tell(sessionID, "UserPromptSubmit", { prompt });
      if (text) {
        const id = `${parts.at(-1)?.id ?? "prt_"}hotcold`;
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      }
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const block = sessionID && (await blockOf(sessionID)).additionalContext;
      if (block) system.push(block);
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      if (!GUARDED.includes(tool)) return;
      const answer = await tell(sessionID, "PreToolUse", { tool_name: tool, tool_input: args });
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason);
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!TOOLS.includes(tool)) return;
      const tool_response = tool === "bash" ? { output: result.output, exit: result.metadata?.exit } : {};
      const call = { tool_name: tool, tool_input: args, tool_response };
      const { additionalContext: text } = await tell(sessionID, "PostToolUse", call);
      if (text) result.output += `\n\n${text}`;
    },

    async "experimental.text.complete"({ sessionID }, { text }) {
      const chat = await chatOf(sessionID);
      // A summary repeats old citations, and is nothing that was said.
      if (!chat.compacting) chat.said.push(text);
    },

    async "experimental.session.compacting"({ sessionID }) {
      (await chatOf(sessionID)).compacting = true;
    },

    async event({ event: { type, properties } }) {
      const id = properties?.sessionID;
      if (chats.has(id) && type === "session.error") (await chatOf(id)).aborted = true;
      if (!chats.has(id) || !["session.compacted", "session.idle"].includes(type)) return;
      const chat = await chatOf(id);
      chat.compacting = false;
      if (type === "session.compacted") {
        Object.assign(chat, { source: "compact", block: null });
        return;
      }
      // `opencode run` ends here whatever is said, and the user's own stop must be final.
      const stop = { replies: chat.said.splice(0), stop_hook_active: scripted || chat.aborted };
      chat.aborted = false;
      const { reason } = await tell(id, "Stop", stop);
      if (!reason) return;
      const body = { ...chat.speaker, parts: [{ type: "text", text: reason, synthetic: true }] };
      await client.session.promptAsync({ path: { id }, body }).catch(() => {});
    },

    async dispose() {
      await queue;
    },
  };
};
