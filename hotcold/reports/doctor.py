"""Checks the set-up, one part at a time. A failed check does not stop the others."""

import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from hotcold.assist import spending
from hotcold.cold import semantic
from hotcold.core import text
from hotcold.core.errors import HotcoldError, InputError
from hotcold.home import faults
from hotcold.hosts.install import changes, launch, plugin
from hotcold.hosts.install.connection import Connection
from hotcold.reports import disks, health
from hotcold.transfer import repair
from hotcold.workspace import Workspace

OK, NOTE, FAILED = "ok", "note", "failed"


class Check(NamedTuple):
    name: str
    status: str
    detail: str
    block: str | None = None


def checks(
    home: str, workspace: Callable[[], Workspace], *, fix: bool = False, forgotten_too: bool = False
) -> Iterator[Check]:
    yield (settings := _attempt("Settings", partial(_settings, workspace)))
    if place := disks.hazard(home):
        advice = "SQLite files get corrupted there; set HOTCOLD_HOME to a folder on a local disk."
        yield Check("Disk", NOTE, f"The home is on {place}. {advice}")
    if settings.status == OK:
        if fix:
            yield _attempt(
                "Repair", lambda: (OK, repair.fix(workspace(), forgotten_too=forgotten_too))
            )
        yield (store := _attempt("Store", lambda: (OK, health.examine(workspace()))))
        if store.status == OK:
            yield _attempt("Semantic search", partial(_semantic, workspace))
            yield _attempt("Model help", partial(_models, workspace))
    if fault := faults.pending(home):
        yield Check(
            "Hooks", NOTE, fault.removeprefix("hotcold: ").removesuffix(" Run `hotcold doctor`.")
        )
    hosts = changes.hosts()
    for key, host in hosts.items():
        if key == "claude-code":
            yield _attempt(host.title, partial(_claude_code, host))
        elif host.present:
            yield _attempt(host.title, partial(_host, host))
    yield _attempt("Round trip", _round_trip)


def _attempt(name: str, check: Callable[[], tuple[str, ...]]) -> Check:
    try:
        return Check(name, *check())
    except (HotcoldError, OSError) as error:
        return Check(name, FAILED, str(error).replace(" Run `hotcold doctor`.", ""))


def _settings(workspace: Callable[[], Workspace]) -> tuple[str, str]:
    ws = workspace()
    return OK, f"Home {ws.home.path}, policy {ws.policy.name}."


def _semantic(workspace: Callable[[], Workspace]) -> tuple[str, str]:
    ws = workspace()
    try:
        if not semantic.is_hosted(ws):
            semantic.encoder(ws)
    except InputError as error:
        return NOTE, f"{error} Recall works by words alone."
    if waiting := semantic.pending(ws):
        return NOTE, f"{text.memories(waiting)} still to embed; `hotcold reindex` does it now."
    return OK, f"{semantic.model_name(ws)}."


def _models(workspace: Callable[[], Workspace]) -> tuple[str, str]:
    """Checks the settings only, since a call would cost money."""
    ws = workspace()
    llm, reranker = ws.settings.llm_provider, ws.settings.rerank_provider
    if llm != "off" or reranker == "local":
        from hotcold.cold import deep
        from hotcold.providers import calls

        if llm != "off":
            calls.require_model(ws)
        if reranker == "local":
            deep.local_scores(ws)
    facts = spending.report(ws)
    detail = f"Model {llm}, reranker {reranker}. {spending.describe(facts) if facts else ''}"
    return NOTE if facts and facts["last_error"] else OK, text.one_line(detail)


def _claude_code(host: Connection) -> tuple[str, str]:
    if not plugin.enabled():
        return _host(host)
    if any(host.programs().values()):
        status, detail = _host(host)
        if status == OK:
            detail += " The plugin adds only its commands and skill."
        return status, detail
    if folder := plugin.programs_folder():
        return OK, f"The plugin connects the server and hooks, from {folder}."
    remedy = "Link hotcold into ~/.local/bin, or run `hotcold install --host claude-code`."
    return FAILED, f"The plugin is enabled, but cannot find hotcold. {remedy}"


def _host(host: Connection) -> tuple[str, str]:
    programs, remedy = host.programs(), f"Run `hotcold install --host {host.key}`."
    if not any(programs.values()):
        return NOTE, f"Not connected. {remedy}"
    if missing := [part for part, program in programs.items() if not program]:
        return FAILED, f"Its settings lack hotcold's entry for {', '.join(missing)}. {remedy}"
    for program in set(map(str, programs.values())):
        if not shutil.which(os.path.expanduser(program)):
            return FAILED, f"Its settings run {program}, which is not there. {remedy}"
    if outdated := host.outdated():
        return NOTE, f"{outdated} {remedy}"
    if host.is_missing:
        return OK, "It was not found here. Its settings are ready for it."
    connected = "Server and hooks are connected." if host.hooks else "The server is connected."
    return OK, f"{connected} {host.advice}".strip()


def _round_trip() -> tuple[str, str, str]:
    from hotcold.reports import round_trip

    block = round_trip.run(launch.current())
    return OK, "A note was saved, recalled, cited in three sessions, promoted and injected:", block
