"""Finds out whether the store is sound."""

from hotcold.core import text
from hotcold.core.errors import StoreError
from hotcold.core.filters import Filters
from hotcold.core.model import Memory
from hotcold.store.search import any_of
from hotcold.workspace import Workspace, backups

_PROBE = "probe0"


class _UndoError(Exception):
    pass


def examine(ws: Workspace) -> str:
    """Check the file, then really write and search it. Raises an error that says what is wrong."""
    store = ws.store
    if loss := backups.loss(ws):
        raise StoreError(loss)
    if problem := store.db.first_problem():
        raise StoreError(
            f"{ws.home.store_path} is damaged ({problem}). Run `hotcold doctor --fix`."
        )
    if not store.index.is_sound():
        raise StoreError(
            "The search index is out of step with the memories. Run `hotcold doctor --fix`."
        )
    try:
        with store.write():
            scope_id = ws.ensure_scope("global")
            (probe,) = store.memories.add([Memory(_PROBE, scope_id=scope_id)], deliberately=True)
            if probe.id not in store.search.match(any_of([_PROBE]), Filters([scope_id]), 100):
                raise StoreError("A note that was just saved is not found. Run `hotcold reindex`.")
            raise _UndoError
    except _UndoError:
        total = sum(scope.memories for scope in store.scopes.all())
        who = f" You are {ws.user}." if ws.user else ""
        return f"{text.memories(total)}, written and searched with {store.db.version()}.{who}"
