"""`hotcold-hook`. Whatever happens, it exits 0 in time and prints nothing or valid JSON."""

import gc
import json
import os
import sys
import time

MAX_INPUT_BYTES = 16 * 2**20
_INPUT_SECONDS = 3.0


def main() -> None:
    """Unknown arguments are ignored: a usage error would exit 2, which hosts read as "block"."""
    began = time.monotonic()
    gc.disable()
    try:
        if output := _answer(began):
            sys.stdout.buffer.write(json.dumps(output).encode() + b"\n")
            sys.stdout.buffer.flush()
    finally:
        # Also skips the interpreter's teardown, which is a tenth of a hook's time.
        os._exit(0)


def _answer(began: float) -> dict[str, object]:
    # Only here, so that even a broken installation exits 0.
    from hotcold.core.errors import InputError
    from hotcold.home import faults, locate
    from hotcold.hooks.runner import Runner, Task

    # An option as well, since PowerShell cannot set a variable for one command.
    home, host = locate(_option("--home")), _option("--host")
    reading = Task(_read_event)
    late = f"It was stopped after {_INPUT_SECONDS:g} seconds, with its input still open."
    event = reading.results[0] if reading.ends_within(_INPUT_SECONDS) else late
    if isinstance(event, str):
        faults.report(home, "hook_failed", InputError(event))
        output = {}
    else:
        runner = Runner(home, host, for_plugin="--plugin" in sys.argv)
        output = runner.answer(event, os.environ, began)
        runner.close()
    if not host:
        return output
    from hotcold.hosts import known

    return {**known.HOOKED[host].TRAITS.always, **output} if host in known.HOOKED else output


def _option(name: str) -> str:
    arguments = sys.argv[1:]
    return arguments[arguments.index(name) + 1] if name in arguments[:-1] else ""


def _read_event() -> dict[str, object] | str:
    """The event, or what is wrong with it."""
    try:
        data = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
        if len(data) > MAX_INPUT_BYTES:
            return f"The hook's input was over the limit of {MAX_INPUT_BYTES:,} bytes."
        event = json.loads(data.decode("utf-8-sig", "replace"))
    except (AttributeError, OSError, ValueError, RecursionError):
        event = None
    return event if isinstance(event, dict) else "The hook's input was not a JSON object."
