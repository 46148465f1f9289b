"""Answers a host's event within its deadline, whatever happens, in the server or in a process."""

import _thread
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from hotcold.core.errors import HotcoldError
from hotcold.core.model import CLAUDE_CODE
from hotcold.home import faults
from hotcold.hooks import events
from hotcold.hooks.call import Call, Environment, Json
from hotcold.hosts import installed
from hotcold.workspace.home import Home

_Result = TypeVar("_Result")
# The installer tells the host to wait ten. A first run on a busy machine needs several.
DEADLINE_SECONDS = 7.5
# The user is waiting at each of these, and loses little if one gives up.
OFFER_SECONDS = 4.0
# The host allows SessionEnd 1.5 s in all.
_SESSION_END_SECONDS = 1.0
_UNWINDING_SECONDS = 0.2
# Reading a long transcript stops here, and a later hook goes on with it.
_READING_SECONDS = 2.0
# Nobody is waiting for an answer at Stop, so it can queue longer behind another writer.
_STORE_WAIT_SECONDS, _STOP_WAIT_SECONDS = 1.0, 2.5
_UPGRADE_SECONDS = 1.5
_IDLE_HOMES = 4


class Task(Generic[_Result]):
    """Work on a thread of its own, which can be given up on."""

    def __init__(self, work: Callable[[], _Result]) -> None:
        self.results: list[_Result] = []
        self._running = _thread.allocate_lock()
        self._running.acquire()
        _thread.start_new_thread(self._run, (work,))

    def ends_within(self, seconds: float) -> bool:
        return bool(self.results) or self._running.acquire(timeout=max(0, seconds))

    def _run(self, work: Callable[[], _Result]) -> None:
        try:
            self.results.append(work())
        finally:
            self._running.release()


class Runner:
    """Events may come on several threads at once. Each has a connection to itself, which no tool
    call waits for. With no `host`, the hook was installed for Claude Code, and any may be calling.
    """

    def __init__(self, home: str, host: str = "", *, for_plugin: bool = False) -> None:
        self._path, self._host, self._for_plugin = home, host, for_plugin
        self._idle: list[Home] = []

    def answer(self, event: Json, env: Environment, began: float | None = None) -> Json:
        name, began = str(event.get("hook_event_name")), began or time.monotonic()
        try:
            home = self._home(name)
        except HotcoldError as error:
            # With no home there is nowhere to keep a fault, so it is told now or never.
            said = f"hotcold: {faults.describe(error)}"
            return {"systemMessage": said} if name == "SessionStart" else {}
        allowed = _allowed(name)
        call = Call(event, env, home, began + min(allowed / 2, _READING_SECONDS))
        task = Task(lambda: self._guarded(call))
        if task.ends_within(began + allowed - time.monotonic()):
            output, is_sound = task.results[0]
            if is_sound and len(self._idle) < _IDLE_HOMES:
                self._idle.append(home)
            else:
                home.close(checkpoint=False)
            return output
        # Most often the store is what it waits for, and the handler then deals with that failing.
        home.interrupt()
        if not task.ends_within(_UNWINDING_SECONDS):
            return self._give_up(call, allowed)
        home.close(checkpoint=False)
        return task.results[0][0]

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close(checkpoint=False)

    def _home(self, event: str) -> Home:
        try:
            home = self._idle.pop()
        except IndexError:
            home = Home(self._path)
        wait = _STOP_WAIT_SECONDS if event in ("Stop", "SubagentStop") else _STORE_WAIT_SECONDS
        home.hurry(wait, 0 if event == "SessionEnd" else _UPGRADE_SECONDS)
        return home

    def _guarded(self, call: Call) -> tuple[Json, bool]:
        """The answer, and whether the connection is fit to use again."""
        try:
            call.home.close_if_replaced()
            return self._respond(call), not call.home.has_failed
        except BaseException as error:  # noqa: BLE001
            # Work cut short at SessionEnd is no fault: the next start finishes it.
            if not (call.name == "SessionEnd" and call.home.is_interrupted):
                faults.report(self._path, "hook_failed", error)
            return {}, False

    def _respond(self, call: Call) -> Json:
        host = self._host or installed.calling_host(call.event, call.env)
        if self._for_plugin and installed.handles(call.name):
            return {}
        if host != CLAUDE_CODE:
            # Claude Code's own start is spared loading every other host.
            from hotcold.hooks import other_hosts

            return other_hosts.respond(host, call, is_borrowed=not self._host)
        if call.is_switched_off:
            events.mark_if_paused(call, regardless=True)
            return {}
        return events.dispatch(call)

    def _give_up(self, call: Call, allowed: float) -> Json:
        """Its thread is left to end by itself, since the store now refuses it."""
        reason = f"It was stopped after {allowed:g} seconds."
        if call.name != "SessionEnd":
            faults.record(self._path, reason, time.time())
        if self._host not in ("", CLAUDE_CODE):
            return {}
        with suppress(HotcoldError):
            events.note_unread(call)
        if call.name != "SessionStart":
            return {}
        from hotcold.hooks import start

        return start.last_good(call, f"hotcold: {reason} Run `hotcold doctor`.")


def _allowed(event: str) -> float:
    if event.lower() == "sessionend":
        return _SESSION_END_SECONDS
    return OFFER_SECONDS if "Tool" in event or "Prompt" in event else DEADLINE_SECONDS
