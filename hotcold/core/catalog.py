"""What each tool can do to the store. The installer reads this too, so it imports nothing."""

# MCP calls a tool destructive unless it only adds. Hosts are told to ask only before `DESTROYS`.
READS, WRITES, REPLACES, DESTROYS = "reads", "writes", "replaces", "destroys"

TOOLS = {
    "remember": WRITES,
    "recall": READS,
    "get_memories": READS,
    "get_context": READS,
    "mark_used": WRITES,
    "update_memory": REPLACES,
    "rate_memory": WRITES,
    "forget": DESTROYS,
    "promote": WRITES,
    "demote": WRITES,
    "pin": WRITES,
    "unpin": WRITES,
    "link_memories": WRITES,
    "unlink_memories": REPLACES,
    "related_memories": READS,
    "consolidate": WRITES,
    "review_candidates": WRITES,
    "episodes": WRITES,
    "deferred_work": WRITES,
    "learning_log": WRITES,
    "bootstrap": WRITES,
    "hot_cache_status": READS,
    "memory_stats": READS,
}
# The rest are deferred: the model sees only their names until it asks for one.
ALWAYS_LOADED = ("remember", "recall")
