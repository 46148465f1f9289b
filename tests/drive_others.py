"""Run the real Codex, Copilot, Gemini and OpenCode clients against a scripted model.

They are isolated as drive_claude.py isolates Claude Code: a cleared environment, a scratch home, a
dummy key, and a network namespace that has only loopback, where the mock is. `tests/npm.py` starts
this inside the namespace, with a job as JSON on stdin, and reads the recording from stdout.

A turn has `text` and `tools`, as in drive_claude.py. A tool with a string for its `input` is one of
Codex's free-form tools, and `namespace` is where Codex keeps an MCP server's.
"""

import json
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import drive_claude
from drive_claude import Turn


def responses_stream(turn):
    """OpenAI's Responses API."""
    said = [{"type": "output_text", "text": turn.text}]
    items = [{"type": "message", "role": "assistant", "content": said}] if turn.text else []
    for tool in turn.tools:
        call = {**tool, "type": "custom_tool_call", "call_id": f"call_{uuid.uuid4().hex}"}
        if not isinstance(tool["input"], str):
            call |= {"type": "function_call", "arguments": json.dumps(call.pop("input"))}
        items.append(call)
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    yield {"type": "response.created", "response": response}
    for item in items:
        yield {"type": "response.output_item.done", "item": {"id": f"i_{uuid.uuid4().hex}", **item}}
    yield {"type": "response.completed", "response": response}


def gemini_stream(turn):
    parts = [{"text": turn.text}] if turn.text else []
    parts += [{"functionCall": {"name": t["name"], "args": t["input"]}} for t in turn.tools]
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "totalTokenCount": 110},
    }


def messages_stream(turn):
    return drive_claude.stream_events(drive_claude.build_message(turn, "scripted"))


def codex(url):
    provider = f'{{name="mock",base_url="{url}/v1",env_key="MOCK_KEY",wire_api="responses"}}'
    settings = ['model_provider="mock"', f"model_providers.mock={provider}"]
    arguments = [word for setting in settings for word in ("-c", setting)]
    # The scratch project is all that it can harm, and nobody is there to trust the hooks.
    unattended = ["--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust"]
    return ["exec", *arguments, *unattended, "--skip-git-repo-check"], {"MOCK_KEY": "dummy"}


def gemini(url):
    return ["--model", "gemini-2.5-pro"], {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }


def opencode(url):
    provider = {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": "dummy"}}}
    off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    return ["run", "--model", "anthropic/claude-sonnet-4-5"], {
        "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": provider}),
        # It would try for a minute to fetch the package of types that plugins may import.
        "npm_config_offline": "true",
        **{f"OPENCODE_DISABLE_{name}": "1" for name in off},
    }


def copilot(url):
    provider = {"BASE_URL": url, "TYPE": "anthropic", "API_KEY": "dummy"}
    return ["--allow-all-tools"], {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_MODEL": "claude-sonnet-4-5",
        **{f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()},
    }


CLIENTS = {
    "codex": (codex, responses_stream),
    "copilot": (copilot, messages_stream),
    "gemini": (gemini, gemini_stream),
    "opencode": (opencode, messages_stream),
}


def run(job):
    start, stream = CLIENTS[job["client"]]
    turns, requests = [Turn(**turn) for turn in job["turns"]], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            turn = Turn(text=drive_claude.FILLER_TEXT)
            # The others are side calls, as for a title.
            if body.get("tools") or '"additional_tools"' in json.dumps(body.get("input")):
                requests.append(body)
                turn = turns.pop(0) if turns else turn
            self.send_response(200)
            if self.path.endswith(":generateContent"):  # Gemini's request for a summary.
                self.end_headers()
                self.wfile.write(json.dumps(next(stream(turn))).encode())
                return
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in stream(turn):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *arguments):
            pass

    home = Path(job["home"])
    (home / "tmp").mkdir(exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        arguments, env = start(f"http://127.0.0.1:{server.server_port}")
        env |= {"LANG": "C.UTF-8", "HOME": str(home), "TMPDIR": str(home / "tmp"), **job["env"]}
        command = [job["program"], *arguments, *job["arguments"]]
        result = drive_claude.run_client(command, job["prompt"], job["project"], env, 90)
        server.shutdown()
    return {**result, "requests": requests, "unused_turns": len(turns)}


if __name__ == "__main__":
    drive_claude.bring_loopback_up()
    json.dump(run(json.load(sys.stdin)), sys.stdout)
