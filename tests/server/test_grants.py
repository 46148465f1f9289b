"""A token can neither read nor change what is outside its grant, through any tool or resource."""

import os
import re
from contextlib import closing

import pytest

from hotcold import InputError
from hotcold.core.catalog import TOOLS
from hotcold.history import episodes
from hotcold.hot import injection
from hotcold.notes import deferred, lessons, linking, remember
from hotcold.server import tokens
from hotcold.store.links import Link
from hotcold.workspace import Workspace, ledger
from hotcold.workspace.home import Home
from tests.serving import Holder, RefusedError, Replica
from tests.support import ids_in, on_both

# Only what is outside the grant has these words.
HIDDEN = re.compile("zebra|vault", re.IGNORECASE)
SHARED_TEXT = "The deploy timeout is 30 seconds"
ABSENT = 9999


class Scene:
    """The token is for `first` in shop. Outside it are their own other project and agent, and the
    global notes and the session of `second`."""

    def __init__(self, world):
        self.homes = {user: Home(str(world.path), user=user) for user in ("first", "second")}
        self.db = self.homes["first"].store.db
        mine, vault = self.ws("first", "shop"), self.ws("first", "vault", session="zebra-run")
        theirs, agent = (
            self.ws("second", "shop", session="zebra-too"),
            self.ws("first", "shop", agent="zebra"),
        )
        places = ((vault, "project"), (theirs, "global"), (agent, "agent"))
        before = [
            self._save(ws, f"{SHARED_TEXT} for a zebra", scope=s, pin=True, tags="shared")
            for ws, s in places
        ]
        self.inside = self._save(mine, f"{SHARED_TEXT} for a horse", pin=True, tags="shared")
        twins = [self._save(ws, SHARED_TEXT, scope=scope) for ws, scope in places]
        self.outside = [*before, *twins]
        with vault.store.write():
            for number in before:
                vault.store.links.add(Link(self.inside, "depends_on", number, vault.now))
        linking.link(vault, before[0], twins[0], "refines")
        ledger.note_used(vault, "useful", [self.inside])
        for _ in range(2):
            self.outside.append(lessons.log(vault, "Feed the zebra first").memory.id)
        self.task, self.episode = (
            deferred.add(vault, "Paint the zebra").id,
            episodes.start(vault, "Zebra work").id,
        )
        (candidate,) = world.load(
            {"content": "A zebra idea", "status": "candidate", "project": "vault"}
        )
        self.outside.append(candidate)
        (world.project / "README.md").write_text(
            "# Zebra\n\nOn the server's own disk lives a zebra."
        )

    def ws(self, user, project, **options):
        return Workspace(self.homes[user], source="user", project=project, **options)

    def state(self, everything=False):
        """The rows that must not change."""
        ids = f"IN ({', '.join(map(str, self.outside))})"
        vault = "= (SELECT id FROM scopes WHERE name = 'vault')"
        wanted = {"memories": f"id {ids}", "links": f"from_id {ids} OR to_id {ids}"}
        wanted |= dict.fromkeys(
            ("history", "pins", "usage", "standing", "ledger"), f"memory_id {ids}"
        )
        wanted |= dict.fromkeys(("episodes", "tasks", "sessions", "jobs"), f"scope_id {vault}")
        wanted |= {"scopes": f"id {vault} OR owner = 'second' AND open = 0", "tokens": "TRUE"}
        return {
            table: sorted(
                map(repr, self.db.rows(f"SELECT * FROM {table} WHERE {everything} OR {where}"))
            )
            for table, where in wanted.items()
        }

    def _save(self, ws, content, **options):
        return remember.remember(ws, content, **options).memory.id


def by_id(n, inside):
    """Every call that takes a memory's id."""
    for tool in ("pin", "unpin", "promote", "demote", "related_memories", "forget"):
        yield tool, {"memory_id": n}
    for tool in ("link_memories", "unlink_memories"):
        yield tool, {"from_id": inside, "to_id": n}
        yield tool, {"from_id": n, "to_id": inside, "relation": "supersedes"}
    for action in ("approve", "reject"):
        yield "review_candidates", {"action": action, "memory_id": n}
    yield "get_memories", {"ids": [n], "around": 5}
    yield "mark_used", {"ids": [n]}
    yield "update_memory", {"memory_id": n, "content": "Changed"}
    yield "rate_memory", {"memory_id": n, "rating": "wrong"}
    yield "remember", {"content": "A correction", "supersedes": n}
    yield "learning_log", {"action": "skill", "ids": [n], "name": "leak"}


def sweeping(scene):
    """Every other call, as wide as it goes."""
    yield (
        "recall",
        {"query": "deploy timeout", "scope": "all", "expand_relations": True, "deep": True},
    )
    yield "recall", {"scope": "all", "tags": ["shared"], "mode": "exploratory"}
    yield "recall", {"query": "zerba OR zeb*", "scope": "all"}
    yield "recall", {"query": "zerba", "scope": "all"}
    yield "get_memories", {"ids": [scene.inside], "around": 20}
    yield "related_memories", {"memory_id": scene.inside, "depth": 3}
    for tool in (
        "get_context",
        "hot_cache_status",
        "memory_stats",
        "review_candidates",
        "bootstrap",
    ):
        yield tool, {}
    for action in ("list", "show", "sessions", "summary", "close", "end_session"):
        for key in ("", "zeb", "zebra-run", "zebra-too", f"e{scene.episode}"):
            yield "episodes", {"action": action, "id": key}
    for action in ("list", "done", "drop"):
        yield "deferred_work", {"action": action, "id": f"d{scene.task}", "text": "No"}
    yield "learning_log", {"action": "review"}
    yield "remember", {"content": SHARED_TEXT.replace("30", "60"), "closes": [f"d{scene.task}"]}
    yield "remember", {"content": SHARED_TEXT.replace("30", "60")}
    yield "remember", {"content": SHARED_TEXT, "scope": "global"}
    yield "remember", {"content": SHARED_TEXT, "scope": "agent"}
    yield "consolidate", {"apply": True}
    yield "forget", {"session": "zebra-run", "confirm": True}
    yield "forget", {"memory_id": scene.inside, "purge": True}


def outcome(holder, tool, arguments):
    try:
        return holder(tool, **arguments)
    except RefusedError as error:
        return f"Refused: {error}"


@on_both
def test_every_tool_and_resource_keeps_to_the_grant(world, request):
    scene = Scene(world)
    for home in scene.homes.values():
        request.addfinalizer(home.close)
    secrets = [tokens.create(scene.ws("first", "shop"), [], writes=w)[0] for w in (False, True)]
    with closing(Replica(os.environ, "--rate-limit=100000", cwd=world.project)) as replica:
        reader, writer = (Holder(replica, secret) for secret in secrets)
        calls = [*sweeping(scene), *by_id(scene.inside, scene.inside)]
        assert {tool for tool, _ in calls} == set(TOOLS)

        # Reading: the grant is all there, and nothing whatever changes.
        before = scene.state(everything=True)
        assert (
            ids_in(reader("get_context")) == ids_in(reader("recall", scope="all")) == [scene.inside]
        )
        assert reader("memory_stats").startswith("1 memory") and "Links" not in reader(
            "memory_stats"
        )
        changes = [
            ("episodes", {"action": "open", "text": "Mine"}),
            ("deferred_work", {"action": "add", "text": "Mine"}),
        ]
        for tool, arguments in (*calls, *changes, ("learning_log", {"lesson": "Mine"})):
            outcome(reader, tool, arguments)
        assert "may only read" in outcome(reader, "remember", {"content": "Mine"})
        assert scene.state(everything=True) == before

        before = scene.state()
        # An id outside the grant gets the very answer that an id of nothing does.
        absent = [outcome(writer, *call) for call in by_id(ABSENT, scene.inside)]
        for number in dict.fromkeys(scene.outside):
            replies = [outcome(writer, *call) for call in by_id(number, scene.inside)]
            assert replies == [reply.replace(f"m{ABSENT}", f"m{number}") for reply in absent]

        for holder in (reader, writer):
            for name in injection.DESCRIPTIONS:
                assert not HIDDEN.search(holder.read(name))
                with pytest.raises(RefusedError, match="not for that project"):
                    Holder(replica, secrets[1], project="vault").read(name)
            for tool, arguments in sweeping(scene):
                reply = outcome(holder, tool, arguments).replace(arguments.get("id") or "\0", "")
                reply = reply.replace(arguments.get("session") or "\0", "")
                assert not HIDDEN.search(reply) and "Already known" not in reply, (tool, reply)
                assert not {f"m{n}" for n in scene.outside} & set(re.findall(r"m\d+", reply)), reply
                assert "Unexpected" not in reply
        schemas = {
            tool["name"]: tool["inputSchema"] for tool in writer.request("tools/list")["tools"]
        }
        for tool, arguments in dict(calls).items():
            for project in ("vault", "nowhere", str(world.folder)) * (
                "project" in schemas[tool]["properties"]
            ):
                assert "not for that project" in outcome(
                    writer, tool, arguments | {"project": project}
                )
        assert scene.state() == before

        # Links go with the memory that they start from, and all else outside the project stays.
        assert "Forgot" in writer("forget", whole_project=True, confirm=True)
        assert scene.state() | {"links": 0} == before | {"links": 0}


@on_both
def test_a_token_for_all_projects_reaches_nothing_of_another_users_own(world):
    shared = remember.remember(world.ws(project="shared"), "A horse").memory.id
    remember.remember(world.ws(project="chat"), "A zebra in a chat")
    world.save("A zebra in a folder with no remote")
    _, token = tokens.create(world.ws(), [], user="other", all_projects=True)
    _, invited = tokens.create(world.ws(), [], user="other")
    with closing(Home(str(world.path))) as home:
        for grant, expected in ((token, [shared]), (invited, [3])):
            home.acting_for = tokens.viewer_of(grant)
            assert list(Workspace(home, source="assistant").visible([1, 2, 3])) == expected
        home.acting_for = tokens.viewer_of(token)
        with pytest.raises(InputError, match="cannot see your folders"):
            Workspace(home, source="assistant", project=str(world.project))
