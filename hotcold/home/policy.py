"""A validated policy, in a form that a hook can load without pydantic."""

from typing import NamedTuple


class Policy(NamedTuple):
    """Mirrors the TOML file, which `policy_file` defines and `docs/reference.md` explains."""

    name: str
    description: str
    form: str
    clock: str
    weights: dict[str, float]
    factors: dict[str, float]
    admit: dict[str, float]
    evidence: dict[str, float]
    grace: dict[str, int]
    decay: dict[str, dict[str, float]]
