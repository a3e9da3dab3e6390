"""The `Q20_*` environment variables. `docs/hosting.md` explains each."""

import re
import secrets
from contextlib import suppress
from dataclasses import fields
from datetime import timedelta
from ipaddress import ip_network
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import Annotated, Any, Literal, Self

from platformdirs import user_cache_path, user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import from_json
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.llm.endpoint import Endpoint
from q20_common.urls import checked_url, web_url
from retrieval.config import DEFAULT_SOURCES, RetrievalConfig, SourceName

ROLES = ("oracle", "reviewer", "judge", "validator")
ADMIN_KEY_FILE = "admin-key"

_DOMAIN = r"(?:[a-z0-9-]+\.)+[a-z][a-z0-9-]+"
_EMAIL = re.compile(rf"(?:mailto:)?[\w.+'-]+@{_DOMAIN}", re.I)


class SettingsError(Exception):
    """One line that names the variable and the cure."""


def _split(value: object) -> object:
    if isinstance(value, str):
        return tuple(
            dict.fromkeys(part.strip().lower() for part in value.split(",") if part.strip())
        )
    return value


def _postgres_url(value: str) -> str:
    if not value.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        raise ValueError("give a postgresql:// URL, or unset it to use SQLite in Q20_DATA_DIR")
    return value


def _fit_to_publish(url: str) -> str:
    """Pages show it to everyone, within commands that are pasted into a shell."""
    if not re.fullmatch(r"[\w.:/~%+-]+", url):
        raise ValueError("give the address that `git clone` takes, with no login, query or #")
    return url


def _network(value: str) -> str:
    return str(ip_network(value, strict=False))


def _contact(value: str) -> str:
    """Wikimedia allows more requests only to someone whom it can reach."""
    parts = value.replace(";", " ").split()  # its own example gives both
    if not parts or not all(_EMAIL.fullmatch(part) or _is_site(part) for part in parts):
        raise ValueError("give your email address, or your site's URL with its https://")
    return value.strip()


def _is_site(text: str) -> bool:
    url = web_url(text)
    return (
        url is not None and not url.userinfo and bool(re.fullmatch(_DOMAIN, url.raw_host.decode()))
    )


Url = Annotated[str, AfterValidator(lambda typed: checked_url(typed).rstrip("/"))]
Key = Annotated[str, BeforeValidator(str.strip), Field(pattern=r"^[!-~]+$")]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Span = Annotated[float, Field(gt=0, le=1e6)]
Network = Annotated[str, AfterValidator(_network)]
CommaList = BeforeValidator(_split)
Json = BeforeValidator(lambda value: from_json(value) if isinstance(value, str) else value)


class ModelSettings(BaseModel):
    """`Q20_LLM_*` for all roles; `Q20_JUDGE_*` and the like for one."""

    model_config = ConfigDict(extra="forbid")

    base_url: Url | None = None
    model: str | None = None
    api_key: Key | None = Field(default=None, repr=False)
    reasoning_effort: str | None = None
    temperature: Amount | None = None
    max_tokens: int | None = Field(default=None, gt=0)
    timeout_seconds: Span | None = None
    price_in: Amount | None = None
    price_out: Amount | None = None
    headers: Annotated[dict[str, str], NoDecode, Json] = Field(default={}, repr=False)
    body: Annotated[dict[str, Any], NoDecode, Json] = Field(default={}, repr=False)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="Q20_", env_ignore_empty=True, env_nested_delimiter="_", env_nested_max_split=1
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("q20"))
    cache_dir: Path = Field(default_factory=lambda: user_cache_path("q20"))
    database_url: Annotated[str, AfterValidator(_postgres_url)] | None = Field(
        default=None, repr=False
    )
    admin_key: Key | None = Field(default=None, repr=False)
    subjects: Path | None = None
    repository_url: Annotated[Url, AfterValidator(_fit_to_publish)] | None = None

    llm: ModelSettings = ModelSettings()
    oracle: ModelSettings = ModelSettings()
    reviewer: ModelSettings = ModelSettings()
    judge: ModelSettings = ModelSettings()
    validator: ModelSettings = ModelSettings()
    model_concurrency: int | None = Field(default=None, gt=0)
    prompt_tokens: int = Field(default=2500, ge=2000, le=100_000)
    model_queue: int | None = Field(default=None, ge=0)

    sources: Annotated[tuple[SourceName, ...], NoDecode, CommaList, Field(min_length=1)] = (
        DEFAULT_SOURCES
    )
    fetch_allow: Annotated[tuple[str, ...], NoDecode, CommaList] = ()
    contact: Annotated[str, Field(pattern=r"^[ -~]+$"), AfterValidator(_contact)] | None = None
    snapshot_days: Annotated[float, Field(gt=0, le=36500)] = 30
    wikipedia_url: Url = RetrievalConfig.wikipedia_url
    wikidata_url: Url = RetrievalConfig.wikidata_url
    searxng_url: Url | None = None
    brave_url: Url = RetrievalConfig.brave_url
    brave_api_key: Key | None = Field(default=None, repr=False)
    tavily_url: Url = RetrievalConfig.tavily_url
    tavily_api_key: Key | None = Field(default=None, repr=False)

    budget_usd: Amount | None = None
    agent_budget_share: Annotated[float, Field(gt=0, le=1)] = 0.5
    rate_limits: bool = True
    registration: Literal["open", "closed"] = "open"
    public: bool | None = None  # unless it is set, `q20 serve` goes by its --host
    trusted_proxies: Annotated[tuple[Network, ...], NoDecode, CommaList] = ()
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)
    ] = "info"

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needs = {"searxng": "searxng_url", "brave": "brave_api_key", "tavily": "tavily_api_key"}
        for source, field in needs.items():
            if source in self.sources and getattr(self, field) is None:
                raise ValueError(f"Q20_SOURCES names {source}: set Q20_{field.upper()} too")
        self.endpoints()
        return self

    def endpoints(self) -> dict[str, Endpoint]:
        """Each role's chat model; empty when the embedded model rules."""
        shared = self.llm.model_dump(exclude_defaults=True)
        roles = {role: getattr(self, role).model_dump(exclude_defaults=True) for role in ROLES}
        if not any("base_url" in given or "model" in given for given in (shared, *roles.values())):
            return {}
        return {role: _endpoint(role, shared, own) for role, own in roles.items()}

    def database(self) -> Path | str:
        return self.database_url or self.sqlite_file()

    def sqlite_file(self) -> Path:
        return self._data_file("q20.sqlite3")

    def known_admin_key(self) -> str | None:
        """The one that was set, or else the one generated on an earlier start."""
        file = self.data_dir / ADMIN_KEY_FILE
        try:
            return self.admin_key or file.read_text().strip() or None
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, UnicodeError) as error:
            raise SettingsError(f"can't read {file}: delete it, or set Q20_ADMIN_KEY") from error

    def ensure_admin_key(self) -> str:
        if key := self.known_admin_key():
            return key
        # Whole before it has its name, and linked only if that is free: two may start at once.
        file = self._data_file(ADMIN_KEY_FILE)
        with NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            print(f"q20_admin_{secrets.token_urlsafe(32)}", file=draft, flush=True)
            file.hardlink_to(draft.name)
        if key := self.known_admin_key():
            return key
        raise SettingsError(f"{file} is empty: delete it, or set Q20_ADMIN_KEY")

    def _data_file(self, name: str) -> Path:
        try:
            self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            TemporaryFile(dir=self.data_dir).close()
        except OSError as error:
            raise SettingsError(
                f"can't write in {self.data_dir} ({error.strerror}): "
                "set Q20_DATA_DIR to a folder that is writable"
            ) from error
        return self.data_dir / name

    def retrieval(self) -> RetrievalConfig:
        names = {field.name for field in fields(RetrievalConfig)}
        age = timedelta(days=self.snapshot_days)
        return RetrievalConfig(snapshot_max_age=age, **self.model_dump(include=names))


def _endpoint(role: str, shared: dict[str, Any], own: dict[str, Any]) -> Endpoint:
    if own.get("base_url", shared.get("base_url")) != shared.get("base_url"):
        # One provider's key, which a header may hold, must never be sent to another.
        shared = {name: shared[name] for name in shared.keys() - {"api_key", "headers", "body"}}
    values = shared | own
    for name in ("base_url", "model"):
        if name not in values:
            raise ValueError(
                f"the {role} has no {name.replace('_', ' ')}: set Q20_LLM_{name.upper()} "
                f"(or Q20_{role.upper()}_{name.upper()})"
            )
    return Endpoint(**values)


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # The value itself is left out: it may be a key.
        first = error.errors()[0]
        name = "_".join(part for part in first["loc"] if isinstance(part, str)).upper()
        message = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            message = "there is no such setting; see docs/hosting.md"
        raise SettingsError(f"Q20_{name}: {message}" if name else message) from error
    except ValueError as error:
        raise SettingsError(f"{error}; see docs/hosting.md") from error
