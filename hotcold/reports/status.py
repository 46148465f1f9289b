"""How the hot tier is doing, and what the store holds."""

from collections import Counter
from typing import Any

from hotcold.assist import spending
from hotcold.core import text
from hotcold.core.model import Usage
from hotcold.hot import selection
from hotcold.hot.block import Context
from hotcold.hot.selection import Contender
from hotcold.reports import rules, trends
from hotcold.workspace import Workspace


def hot_tier(ws: Workspace) -> dict[str, Any]:
    """The hit rate and the context spent cover the project's last sessions."""
    context, sessions = Context(ws), trends.spending(ws)
    uses, hits = sum(s.uses for s in sessions), sum(s.hits for s in sessions)
    return {
        "project": ws.project.name,
        "policy": ws.policy.name,
        "slots": ws.settings.hot_slots,
        "budget_chars": ws.settings.context_chars,
        "used_chars": text.width(context.block()),
        "slots_used": len(context.hot),
        "hot": [
            {
                "id": c.memory.label,
                "content": c.memory.content,
                "reason": c.claim,
                "score": round(c.score, 4),
                "uses": c.usage.uses,
            }
            for c in in_block(ws, context)
            if c.claim != "working"
        ],
        "left_out": dict(Counter(c.claim for c in context.left_out)),
        "restated": {c.memory.label: twin.label for c, twin in context.restated},
        "warning": context.pin_warning(),
        "guards": rules.totals(rules.guarded(ws)),
        "sessions": len(sessions),
        "uses": uses,
        "hits": hits,
        "hit_rate": round(hits / uses, 4) if uses else None,
        "chars_spent": sum(s.chars for s in sessions),
        "chars_on_frame": sum(s.frame_chars for s in sessions),
        "chars_on_standing": sum(s.silent_chars for s in sessions),
        "chars_never_used": sum(s.idle_chars for s in sessions),
        "models": spending.report(ws),
    }


def in_block(ws: Workspace, context: Context) -> list[Contender]:
    """Every memory in the block, in its order, with the claim that put it there."""
    claims, at = context.claims(), context.survey.at
    slotted = {contender.memory.id: contender for contender in context.hot}
    usages = ws.store.ledger.usages(claims.keys() - slotted.keys())
    return [
        slotted.get(m.id)
        or selection.assess(ws.policy, m, usages.get(m.id, Usage()), at)._replace(
            claim=claims[m.id]
        )
        for m in context.shown()
    ]


def statistics(ws: Workspace) -> dict[str, Any]:
    """Of what can be seen from this project."""
    scope_ids = ws.scope_ids()
    by_scope, by_type, by_status = Counter[str](), Counter[str](), Counter[str]()
    for scope, memory_type, status, number in ws.store.memories.counts(scope_ids):
        by_status[status] += number
        if status == "active":
            by_scope[scope] += number
            by_type[memory_type] += number
    return {
        "project": ws.project.name,
        "memories": by_status["active"],
        "by_type": dict(by_type.most_common()),
        "by_scope": dict(by_scope.most_common()),
        "by_status": dict(by_status.most_common()),
        "links": ws.store.links.counts(scope_ids),
        "store_bytes": None if ws.viewer.by_token else ws.store.db.size(),
        "projects": projects(ws),
    }


def projects(ws: Workspace) -> list[dict[str, Any]]:
    """Those with anything stored. Only active memories are counted."""
    stored = [scope for scope in ws.store.scopes.projects() if scope.memories]
    active = ws.store.overview.count_active([scope.id for scope in stored])
    return [
        {
            "name": scope.name,
            "folder": scope.root,
            "remote": scope.remote,
            "memories": active.get(scope.id, 0),
        }
        for scope in stored
    ]
