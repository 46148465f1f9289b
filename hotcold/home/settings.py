"""The settings and their defaults. `config.example.toml` explains each one.

Hooks import this, so it is plain. `settings_file.py` reads and checks the values.
"""

from typing import Literal, NamedTuple


class Settings(NamedTuple):
    """Secrets are not among them, so that none is cached: see `Home.secret`."""

    project: str = ""
    agent: str = ""
    policy: str = "auto"
    hot_slots: int = 20
    context_chars: int = 6000
    recall_mode: Literal["precision", "balanced", "exploratory"] = "balanced"
    semantic: bool = True
    semantic_model: str = "Xenova/all-MiniLM-L6-v2"
    capture: bool = True
    treat_scripts_as_user: bool = False
    turn_retention_days: int = 0
    snapshot_budget_mb: int = 500
    inject_on_start: bool = True
    inject_handoff: bool = True
    inject_on_prompt: bool = True
    inject_reminders: bool = True
    inject_on_file: bool = True
    inject_on_error: bool = True
    notice_rereads: bool = False
    user: str = ""
    llm_provider: Literal["off", "anthropic", "openai", "claude"] = "off"
    llm_model: str = ""
    llm_url: str = ""
    llm_command: str = "claude"
    llm_episodes: bool = True
    rerank_provider: Literal["off", "local", "jina", "voyage", "siliconflow", "pinecone"] = "off"
    rerank_model: str = ""
    rerank_url: str = ""
    embedding_model: str = ""
    embedding_url: str = ""
    daily_token_budget: int = 300_000
    provider_timeout_seconds: float = 120.0
