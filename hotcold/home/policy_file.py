"""Reads, validates and writes policy files."""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from hotcold.core import paths
from hotcold.core.errors import InputError
from hotcold.core.model import MEMORY_TYPES, choice
from hotcold.home.policy import Policy
from hotcold.home.settings import explained
from hotcold.home.toml_file import read_toml

Weight = Annotated[float, Field(ge=0, le=1e6)]
Share = Annotated[float, Field(ge=0, le=1)]
Sessions = Annotated[int, Field(ge=0, le=1000)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Weights(_Table):
    recent: Weight = 0
    repeated: Weight = 0
    share: Weight = 0
    novelty: Weight = 0
    company: Weight = 0
    recency: Weight = 0
    frequency: Weight = 0
    freshness: Weight = 0
    importance: Weight = 0
    trust: Weight = 0


class _Factors(_Table):
    importance: Annotated[float, Field(ge=0, le=10)] = 0
    trust: Annotated[float, Field(ge=0, le=10)] = 0
    freshness: Annotated[float, Field(ge=0, le=10)] = 0
    ignored: Annotated[float, Field(ge=0, le=10)] = 0


class _Admit(_Table):
    min_score: Weight = 0
    min_uses: Weight = 0
    max_idle_days: Weight = 1e6


class _Evidence(_Table):
    heeded: Share = 1
    cited: Share = 1
    useful: Share = 1
    fetched: Share = 0.5
    reused: Share = 0.3


class _Grace(_Table):
    trial_sessions: Sessions = 0
    promotion_sessions: Sessions = 20
    challenge_sessions: Sessions = 0


class _Curve(_Table):
    curve: Literal["exponential", "weibull"] = "exponential"
    half_life_days: Annotated[float, Field(ge=0.001)]
    shape: Annotated[float, Field(gt=0, le=10)] = 1

    @model_validator(mode="after")
    def _shape_needs_weibull(self) -> Self:
        if self.curve == "exponential" and self.shape != 1:
            raise ValueError('shape needs curve = "weibull"')
        return self


class _PolicyFile(_Table):
    name: str = ""
    description: str = ""
    form: Literal["odds", "sum"] = "sum"
    clock: Literal["work", "calendar"] = "work"
    weights: _Weights
    factors: _Factors = _Factors()
    admit: _Admit = _Admit()
    evidence: _Evidence = _Evidence()
    grace: _Grace = _Grace()
    decay: dict[str, _Curve] = {}

    @field_validator("weights")
    @classmethod
    def _some_weight(cls, weights: _Weights) -> _Weights:
        if not any(weights.model_dump().values()):
            raise ValueError("at least one weight must be above 0")
        return weights

    @field_validator("decay")
    @classmethod
    def _known_types(cls, decay: dict[str, _Curve]) -> dict[str, _Curve]:
        return {choice("a decay table", k, ("default", *MEMORY_TYPES)): v for k, v in decay.items()}


def available(home: str) -> dict[str, Path]:
    """Policies by name. The user's own, in the home, come before those that ship."""
    folders = (Path(paths.bundled("policies")), Path(home, "policies"))
    return {path.stem.lower(): path for f in folders for path in sorted(f.glob("*.toml"))}


def locate(name: str, home: str) -> Path:
    """The file that a name or a path means. `auto` is `fitted` once there is one."""
    known = available(home)
    if name.lower() == "auto":
        return known.get("fitted", known["default"])
    if name.lower() in known:
        return known[name.lower()]
    for path in (Path(home) / Path(name).expanduser(), Path(name)):
        if path.is_file():
            return path.absolute()
    raise InputError(
        f"There is no policy {name!r}. Name a TOML file or one of: {', '.join(known)}."
    )


def load(path: Path) -> Policy:
    try:
        checked = _PolicyFile.model_validate(read_toml(path))
    except ValidationError as error:
        raise InputError(f"{path}: {explained(error)}") from error
    fields = checked.model_dump(exclude={"decay": {"__all__": {"curve"}}})
    fields["name"] = checked.name or path.stem
    for table in ("weights", "factors"):
        fields[table] = {key: value for key, value in fields[table].items() if value}
    return Policy(**fields)


def to_toml(policy: Policy) -> str:
    fields = policy._asdict()
    for memory_type, curve in fields.pop("decay").items():
        name = "exponential" if curve["shape"] == 1 else "weibull"
        fields[f"decay.{memory_type}"] = {"curve": name, **curve}
    lines = []
    for key, value in fields.items():
        pairs = value if isinstance(value, dict) else {key: value}
        lines += [f"\n[{key}]"] if isinstance(value, dict) else []
        lines += [
            f"{name} = {json.dumps(item, ensure_ascii=False)}" for name, item in pairs.items()
        ]
    return "\n".join(lines) + "\n"
