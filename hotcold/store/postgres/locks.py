"""How writers keep out of each other's way, and share out memory ids.

A write to the whole store holds one lock alone. A write to some parts shares that lock, and holds
one more for each part.
"""

import zlib
from collections.abc import Sequence

from hotcold.store.database import Part
from hotcold.store.postgres.dialect import Statement

_STORE = 0x686F7463
_IDS = _STORE + 1
# A role that was granted only the tables takes the whole store for every write.
MAY_DRAW_IDS = (
    "has_sequence_privilege('memories_id_seq', 'SELECT')"
    " AND has_sequence_privilege('memories_id_seq', 'UPDATE')"
)
_IF_BEHIND = (
    "FROM format, memories_id_seq WHERE last_value + is_called::integer <= highest_memory_id"
)
# A laptop that sleeps in mid-write must not keep its teammates out.
_WHILE_WRITING = Statement(
    "SELECT set_config('lock_timeout', '30s', TRUE),"
    " set_config('idle_in_transaction_session_timeout', '30s', TRUE)"
)


def on_store(parts: Sequence[Part] | None, wait: float) -> list[Statement]:
    lock = f"SELECT pg_advisory_xact_lock{'' if parts is None else '_shared'}({_STORE})"
    return _within(wait, Statement(lock), *map(_on_part, parts or ()))


def on_parts(parts: Sequence[Part], wait: float) -> list[Statement]:
    return _within(wait, *map(_on_part, parts))


def drawing_ids(count: int) -> list[Statement]:
    """Writes to the whole store count on from `format`, and so leave the sequence behind.

    Nobody draws from it while it is behind, and one writer at a time looks again and moves it on.
    """
    return [
        Statement(f"SELECT pg_advisory_xact_lock({_IDS}) {_IF_BEHIND}"),
        Statement(f"SELECT setval('memories_id_seq', highest_memory_id) {_IF_BEHIND}"),
        Statement("SELECT nextval('memories_id_seq') FROM generate_series(1, $1::int)", (count,)),
    ]


def _on_part(part: Part) -> Statement:
    key = zlib.crc32(str(part).encode(errors="replace")) >> 1
    return Statement(f"SELECT pg_advisory_xact_lock({_STORE}, $1::integer)", (key,))


def _within(wait: float, *locks: Statement) -> list[Statement]:
    timeout = str(max(1, int(1000 * wait)))
    limit = Statement("SELECT set_config('lock_timeout', $1, TRUE)", (timeout,))
    return [limit, *locks, _WHILE_WRITING]
