"""The settings: `config.toml`, overridden by `HOTCOLD_*`. `config.example.toml` explains each."""

import difflib
import getpass
import os
import platform
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from hotcold.core.errors import InputError
from hotcold.home.toml_file import read_settings


def _url(value: str) -> str:
    if not re.fullmatch(r"(https?://[\w.:\[\]-]+(/[^\s?#]*)?)?", value := value.strip()):
        raise ValueError("it must be an http or https URL, with no password or query")
    return value.rstrip("/")


def _key(value: str) -> str:
    if not re.fullmatch(r"[!-~]*", value := value.strip()):
        raise ValueError("a key has no spaces, and only ASCII characters")
    return value


def _database(value: str) -> str:
    if (value := value.strip()) and not value.startswith(("postgresql://", "postgres://")):
        raise ValueError("it must start with postgresql://")
    return value


_Key = Annotated[str, AfterValidator(_key), Field(exclude=True)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HOTCOLD_", env_ignore_empty=True)

    project: str = ""
    agent: str = ""
    policy: str = "auto"
    hot_slots: int = Field(20, ge=1, le=80)
    # The host replaces anything longer with a short preview.
    context_chars: int = Field(6000, ge=1000, le=10_000)
    recall_mode: Literal["precision", "balanced", "exploratory"] = "balanced"
    semantic: bool = True
    semantic_model: str = "Xenova/all-MiniLM-L6-v2"
    capture: bool = True
    treat_scripts_as_user: bool = False
    turn_retention_days: int = Field(0, ge=0, le=100_000)
    snapshot_budget_mb: int = Field(500, ge=0)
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
    llm_url: Annotated[str, AfterValidator(_url)] = ""
    llm_command: str = "claude"
    llm_episodes: bool = True
    rerank_provider: Literal["off", "local", "jina", "voyage", "siliconflow", "pinecone"] = "off"
    rerank_model: str = ""
    rerank_url: Annotated[str, AfterValidator(_url)] = ""
    embedding_model: str = ""
    embedding_url: Annotated[str, AfterValidator(_url)] = ""
    daily_token_budget: int = Field(300_000, ge=0)
    provider_timeout_seconds: float = Field(120.0, gt=0, le=3600)
    # No dump has these, so that none is cached: see `Home.secret`.
    database_url: Annotated[str, AfterValidator(_database)] = Field("", exclude=True)
    llm_key: _Key = ""
    rerank_key: _Key = ""
    embedding_key: _Key = ""

    @field_validator("*", mode="before")
    @classmethod
    def _in_any_case(cls, value: object, info: ValidationInfo) -> object:
        is_free_text = cls.model_fields[str(info.field_name)].annotation is str
        return value.strip().lower() if isinstance(value, str) and not is_free_text else value

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load(home: str) -> Settings:
    values, path = read_settings(home), os.path.join(home, "config.toml")
    for key in values.keys() - Settings.model_fields.keys():
        close = difflib.get_close_matches(key, Settings.model_fields, 1)
        advice = f"Did you mean {close[0]}?" if close else "config.example.toml lists them."
        raise InputError(f"{path}: there is no setting {key!r}. {advice}")
    try:
        return Settings(**values)
    except ValidationError as error:
        variable = f"HOTCOLD_{error.errors()[0]['loc'][0]}".upper()
        place = variable if os.environ.get(variable) else path
        raise InputError(f"{place}: {explained(error)}") from None


def machine_name() -> str:
    return platform.node()


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError) as error:
        raise InputError("This account has no login name. Set HOTCOLD_USER.") from error


def explained(error: ValidationError) -> str:
    problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])
    return (
        "; ".join(problems)
        .replace("Value error, ", "")
        .replace("Extra inputs are not permitted", "no such key")
        + "."
    )
