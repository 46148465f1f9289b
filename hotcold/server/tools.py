"""The tools. Each docstring is the description that the model reads."""

from typing import Annotated, Any, Unpack

from hotcold.cold import graph, reading, recall
from hotcold.core import fields, text
from hotcold.core.errors import StoreUnreachableError
from hotcold.core.filters import Wanted
from hotcold.core.model import CHAT_PROJECT
from hotcold.forgetting import forget, selecting
from hotcold.hot import injection
from hotcold.notes import consolidate, editing, linking, outbox, remember
from hotcold.reports import listing, replies, status
from hotcold.server import arguments as a
from hotcold.server.runtime import Runtime
from hotcold.workspace import ledger

# Claude Code swaps a result of about 50,000 characters or more for a file path.
_REPLY_CHARS = 36_000
_QUEUED = (
    "The database is out of reach, so the note is queued on this machine. It has no id yet, and "
    "will be saved once the database is back. Do not send it again."
)


class Tools:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._open = runtime.workspace

    @a.with_fields
    def remember(
        self,
        content: Annotated[a.Text, a.about("One self-contained fact, with its reason")],
        supersedes: Annotated[a.MaybeId, a.about("Id of the memory that this corrects")] = None,
        pin: Annotated[a.Switch, a.about("Show in every session; only if the user asks")] = None,
        closes: Annotated[a.Strings, a.about("Deferred work that this settles, such as d3")] = None,
        project: a.Project = "",
        **told: Unpack[fields.Given],
    ) -> str:
        """Save something for later sessions: a preference or correction from the user, a decision,
        a fix, a convention. Use memory_type preference only for the user's own standing rules."""
        given: dict[str, Any] = {
            "supersedes": supersedes,
            "pin": bool(pin),
            "closes": closes,
            **told,
        }
        try:
            with self._open(project) as ws:
                saved = remember.remember(ws, content, **given)
                self._runtime.background.embed(ws)
                return replies.saved(ws, saved)
        except StoreUnreachableError:
            if not (offline := self._runtime.without_store(project)):
                raise
            outbox.keep(offline, content, **given)
            return _QUEUED

    @a.with_filters
    def recall(
        self,
        query: Annotated[
            a.Text,
            a.about(
                'Words or a question; also "phrase", AND, OR, NOT, NEAR, prefix*. Empty: newest'
            ),
        ] = "",
        mode: a.Mode = None,
        limit: a.Number = None,
        offset: a.Number = None,
        expand_relations: a.Switch = None,
        deep: Annotated[a.Switch, a.about("Slower; for when a plain search fails")] = None,
        project: a.Project = "",
        **wanted: Unpack[Wanted],
    ) -> str:
        """Search notes and past conversations, best first. get_memories gives full text. Cite any
        that you rely on by its bracketed id; without hotcold's hooks, also call mark_used."""
        with self._open(project) as ws:
            results = recall.recall(
                ws,
                query,
                recall.narrowed(ws, wanted),
                mode=mode,
                limit=10 if limit is None else limit,
                offset=offset or 0,
                expand_relations=bool(expand_relations),
                deep=bool(deep),
            )
            if query:
                self._runtime.background.embed(ws)
            return listing.recalled(ws, results, offset or 0, fitted=limit is None)

    def get_memories(
        self,
        ids: a.Strings,
        around: Annotated[
            a.Number, a.about("Neighbours to add on each side; 50 reads a talk")
        ] = None,
        offset: Annotated[a.Number, a.about("Where to go on in a very long text")] = None,
        project: a.Project = "",
    ) -> str:
        """Read memories in full, with their details and links."""
        with self._open(project, by_id=True) as ws:
            return replies.fetched(
                ws, reading.fetch(ws, ids, around or 0, start=offset or 0, limit=_REPLY_CHARS)
            )

    def get_context(self, project: a.Project = "") -> str:
        """Load the user's preferences and key memories. Call once at the start of a conversation
        that has no <hotcold> block. Then report the ids that you rely on with mark_used."""
        with self._open(project, starting=True) as ws:
            block = injection.on_request(ws) or "Nothing has been saved for this project yet."
            others = [p["name"] for p in status.projects(ws) if p["name"] != ws.project.name]
            if others and (ws.project.name == CHAT_PROJECT or (project and not ws.project_id())):
                block += f"\nKnown projects: {text.one_line(', '.join(others[:20]))}."
            return block

    def mark_used(self, ids: a.Strings, project: a.Project = "") -> str:
        """Record that these memories informed your answer, so that they are loaded in later
        conversations. Not needed where hotcold's hooks gave you the <hotcold> block."""
        with self._open(project) as ws:
            numbers = fields.ids("ids", ids)
            counted = ledger.note_used(ws, "cited", numbers)
            refused = replies.labels(number for number in numbers if number not in counted)
            reply = f"Recorded {replies.labels(counted) or 'nothing'}."
            return (
                f"{reply} Not shown in this conversation, or saved in it: {refused}."
                if refused
                else reply
            )

    @a.with_fields
    def update_memory(
        self,
        memory_id: a.Id,
        content: a.Text = "",
        project: a.Project = "",
        **told: Unpack[fields.Given],
    ) -> str:
        """Change a memory's fields; earlier values stay in its history. If the fact itself has
        changed, use remember with supersedes. scope=project moves it to the project given."""
        with self._open(project, by_id=told.get("scope") != "project") as ws:
            before = ws.require(memory_id)
            memory = editing.update(ws, memory_id, content=content or None, **told)
            return replies.updated(ws, before, memory)

    def rate_memory(self, memory_id: a.Id, rating: a.Rating, reason: a.Text = "") -> str:
        """Say how a memory held up. An outdated or wrong one is no longer loaded or recalled."""
        with self._open(by_id=True) as ws:
            return replies.rated(editing.rate(ws, memory_id, rating, reason), rating)

    def forget(
        self,
        memory_id: a.MaybeId = None,
        session: a.Text = "",
        whole_project: a.Switch = None,
        memory_type: a.MemoryType = None,
        tags: a.Strings = None,
        until: a.Text = "",
        confirm: a.Switch = None,
        purge: Annotated[a.Switch, a.about("For a secret: mask it in every record")] = None,
        value: Annotated[a.Text, a.about("With purge, the secret itself")] = "",
        project: a.Project = "",
    ) -> str:
        """Delete a memory for good, only when the user asks. For a session, the project, a
        filtered set or a purge it gives a preview; repeat with confirm once the user agrees."""
        with self._open(project, by_id=memory_id is not None) as ws:
            if memory_id is not None:
                selection = selecting.by_id(ws, [memory_id])
            else:
                wanted = Wanted(memory_type=memory_type, tags=tags, until=until)
                filters = recall.narrowed(ws, wanted, session=session)
                selection = selecting.select(ws, filters, wanted, whole_project=bool(whole_project))
            values = [value] if value else []
            result = forget.order(
                ws, selection, confirmed=bool(confirm), purge=bool(purge), values=values
            )
            if isinstance(result, forget.Preview):
                return replies.would_forget(ws, result, "If the user agrees, repeat with confirm.")
            return replies.forgotten(result)

    def promote(self, memory_id: a.Id) -> str:
        """Load a memory at the start of sessions, until it goes unused for a while."""
        with self._open(by_id=True) as ws:
            return replies.placed(ws, "Promoted", editing.promote(ws, memory_id))

    def demote(self, memory_id: a.Id) -> str:
        """Stop loading a memory at the start of sessions. recall still finds it."""
        with self._open(by_id=True) as ws:
            return replies.placed(ws, "Demoted", editing.demote(ws, memory_id))

    def pin(self, memory_id: a.Id) -> str:
        """Load a memory at the start of every session, used or not."""
        with self._open(by_id=True) as ws:
            return replies.placed(ws, "Pinned", editing.pin(ws, memory_id))

    def unpin(self, memory_id: a.Id) -> str:
        """Remove a pin, so that the memory has to earn its place."""
        with self._open(by_id=True) as ws:
            return replies.placed(ws, "Unpinned", editing.unpin(ws, memory_id))

    def link_memories(self, from_id: a.Id, to_id: a.Id, relation: a.Relation = None) -> str:
        """Record that from_id <relation> to_id. supersedes hides to_id and keeps its history."""
        with self._open(by_id=True) as ws:
            made = linking.link(ws, from_id, to_id, relation or "relates_to")
            return f"Linked: {graph.sentence(made)}."

    def unlink_memories(self, from_id: a.Id, to_id: a.Id, relation: a.Relation = None) -> str:
        """Remove the links between two memories. Undoes superseding."""
        with self._open(by_id=True) as ws:
            return replies.unlinked(ws, linking.unlink(ws, from_id, to_id, relation))

    def related_memories(
        self, memory_id: a.Id, depth: a.Number = None, relation: a.Relation = None
    ) -> str:
        """List the memories linked to one, up to 3 links away."""
        with self._open(by_id=True) as ws:
            found = graph.related(ws, [ws.require(memory_id).id], depth or 1, relation)
            ledger.note_shown(ws, "listed", {related.memory.id: 0 for related in found})
            return replies.related(ws, found)

    def consolidate(self, apply: a.Switch = None, project: a.Project = "") -> str:
        """Preview folding near-duplicate notes into the fullest one; apply does it. The originals
        are kept, superseded."""
        with self._open(project) as ws:
            groups = consolidate.order(ws, confirmed=bool(apply))
            return replies.consolidated(ws, groups, applied=bool(apply))

    def hot_cache_status(self, project: a.Project = "") -> str:
        """Show which memories load at session start and why, the budget used and the hit rate."""
        with self._open(project) as ws:
            return replies.hot_status(status.hot_tier(ws))

    def memory_stats(self, project: a.Project = "") -> str:
        """Count memories by type and scope, links by relation, and list the projects."""
        with self._open(project) as ws:
            return replies.statistics(status.statistics(ws))
