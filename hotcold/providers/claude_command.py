"""Asks a model through `claude -p`, on the account that the user is signed in to."""

import os
import shutil
import subprocess
import tempfile

from pydantic import BaseModel, ValidationError

from hotcold.core import text
from hotcold.core.errors import BadReplyError, ProviderError
from hotcold.core.text.redact import redact
from hotcold.providers.chat import Question, Reply
from hotcold.providers.endpoint import Answer

_FLAGS = (
    "--print",
    "--output-format=json",
    "--tools=",
    "--strict-mcp-config",
    # No hooks, plugins or CLAUDE.md. Unlike --bare, it keeps the user's sign-in.
    "--safe-mode",
    "--disable-slash-commands",
    # Or a backfill would capture the call itself.
    "--no-session-persistence",
)
_ENVIRONMENT = {
    # Hooks that an organisation manages run even in safe mode.
    "HOTCOLD_HOOKS": "off",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "MAX_THINKING_TOKENS": "0",
}
# Our own keys, and what would tie the call to the session that started this server.
_WITHHELD = ("HOTCOLD_", "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR", "CLAUDE_PID")


class _Usage(BaseModel):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class _Result(BaseModel):
    is_error: bool
    result: str = ""
    stop_reason: str | None = None
    usage: _Usage = _Usage()


def ask(command: str, model: str, timeout: float, question: Question) -> Answer[Reply]:
    if not (program := shutil.which(os.path.expanduser(command))):
        raise ProviderError(f"{command} was not found. Set llm_command to its full path.")
    env = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD)}
    env |= _ENVIRONMENT | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(question.most_tokens)}
    # The client attaches any file that a prompt names after an @.
    prompt = "Text:\n" + question.text.replace("@", "＠")
    try:
        with tempfile.TemporaryDirectory(prefix="hotcold-") as empty:
            done = subprocess.run(
                [
                    os.path.abspath(program),
                    *_FLAGS,
                    f"--model={model}",
                    f"--system-prompt={' '.join(question.instructions.split())}",
                ],
                input=prompt.encode(),
                capture_output=True,
                cwd=empty,
                env=env,
                timeout=timeout,
            )
        result = _Result.model_validate_json(done.stdout)
    except subprocess.TimeoutExpired:
        raise ProviderError(f"claude did not answer within {timeout:g} s.", billed=True) from None
    except OSError as error:
        raise ProviderError(f"{command} could not be run: {error.strerror}.") from error
    except ValidationError:
        if done.returncode:
            raise _failure(done.stderr.decode(errors="replace")) from None
        raise BadReplyError("The reply from claude was malformed.", billed=True) from None
    if result.is_error:
        raise _failure(result.result)
    usage = result.usage
    sent = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens
    stop = result.stop_reason
    reply = Reply(result.result.replace("＠", "@"), stop == "max_tokens", stop == "refusal")
    return Answer(reply, sent, usage.output_tokens)


def _failure(said: str) -> ProviderError:
    return ProviderError(f"claude failed: {text.clip(text.one_line(redact(said[:2000])), 200)}")
