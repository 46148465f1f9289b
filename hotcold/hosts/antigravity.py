"""Antigravity's command line and editor, which share one list of servers."""

from hotcold.hosts.protocol import ASK_FOR_CONTEXT, Setup, user


def setup() -> Setup:
    file = user(".gemini", "config", "mcp_config.json")
    return Setup(
        "Antigravity",
        file.exists() or any(user(".gemini").glob("antigravity*")),
        file,
        advice=f"hotcold has no hooks there: {ASK_FOR_CONTEXT}",
    )
