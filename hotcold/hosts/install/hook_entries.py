"""Adds, finds and removes hotcold's entries in a host's table of hooks."""

from typing import Any

from hotcold.hosts.install.files import Json, SettingsFile
from hotcold.hosts.install.launch import Launch, current
from hotcold.hosts.installed import is_served, program_of
from hotcold.hosts.protocol import Hooks


class HookEntries:
    def __init__(self, host: str, wanted: Hooks) -> None:
        self._host, self._wanted, self.file = host, wanted, wanted.file

    def write(self, settings: SettingsFile, launch: Launch | None) -> None:
        for event in self._events():
            entries = settings.get(("hooks", event), list)
            ours = self._entries(launch, event) if launch else []
            if self._ours(settings, event) != ours:
                others = [kept for entry in entries for kept in self._without_ours(entry)]
                settings.put(("hooks", event), others + ours)
        if launch:
            settings.data = {**self._wanted.header, **settings.data}

    def programs(self, settings: SettingsFile, server: str | None) -> dict[str, str | None]:
        """What runs at each event, less those that an older install does without."""
        found: dict[str, str | None] = {}
        for event in self._events():
            hooks = [hook for entry in self._ours(settings, event) for hook in self._hooks(entry)]
            command = next(filter(None, map(program_of, hooks)), None)
            found[event] = command or (server if any(map(is_served, hooks)) else None)
        return {e: path for e, path in found.items() if path or e not in self._wanted.added}

    def outdated(self, settings: SettingsFile) -> str | None:
        for event in self._events():
            if not (entries := self._ours(settings, event)):
                return f"It has no hook for {event}."
            wanted = self._entries(current(), event)
            hooks = [next(filter(_is_ours, self._hooks(entry))) for entry in entries]
            if list(map(is_served, hooks)) != [is_served(self._hooks(e)[0]) for e in wanted]:
                if event in self._wanted.served:
                    return "Its hooks start a process each, though the server can answer them."
                return "It is too old for hooks that the server answers."
            for entry, hook, ours in zip(entries, hooks, wanted, strict=True):
                (todays,), matcher = self._hooks(ours), ours.get("matcher")
                if matcher and entry.get("matcher", matcher) != matcher:
                    return f"Its hook for {event} misses some tools."
                lacking = todays.keys() - {*hook, "timeout", "name", "matcher"}
                lacking |= todays.get("input", {}).keys() - set(hook.get("input") or ())
                if lacking:
                    return f"Its hook for {event} lacks {', '.join(sorted(lacking))}."
        return None

    def _events(self) -> list[str]:
        return list({**self._wanted.events, **self._wanted.served})

    def _entries(self, launch: Launch, event: str) -> list[Json]:
        wanted, entries = self._wanted, []
        if event in wanted.events:
            hook = wanted.entry(launch.hook_for(self._host), event)
            entries.append(self._placed(hook, wanted.events[event]))
        if served := wanted.served.get(event):
            entries.append(self._placed(served.hook, served.matcher))
        return entries

    def _ours(self, settings: SettingsFile, event: str) -> list[Json]:
        entries = settings.get(("hooks", event), list)
        return [entry for entry in entries if any(map(_is_ours, self._hooks(entry)))]

    def _placed(self, hook: Json, matcher: str | None) -> Json:
        limit = {"matcher": matcher} if matcher else {}
        return {**limit, "hooks": [hook]} if self._wanted.grouped else {**hook, **limit}

    def _hooks(self, entry: object) -> list[Any]:
        if not self._wanted.grouped:
            return [entry]
        hooks = entry.get("hooks") if isinstance(entry, dict) else None
        return hooks if isinstance(hooks, list) else []

    def _without_ours(self, entry: Any) -> list[Any]:
        """The entry less our hook; nothing, if that was all it had."""
        others = [hook for hook in self._hooks(entry) if not _is_ours(hook)]
        if others == self._hooks(entry):
            return [entry]
        return [{**entry, "hooks": others}] if others else []


def _is_ours(hook: object) -> bool:
    return bool(program_of(hook)) or is_served(hook)
