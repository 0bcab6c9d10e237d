"""Reads every setting from the environment and from `.env` in the working folder."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from core.domain.schedule import find_time_zone
from models.errors import UserError
from models.nn.hub import DEFAULT_ENCODER

_LIST = re.compile(r"\[[^:]*]|\[\s*[\"'].*]")  # An IPv6 address has brackets too, but is no list.
_NAME = re.compile(r"""[^\s,;"'@<>]+""")


def _split(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return _NAME.findall(value[1:-1] if _LIST.fullmatch(value) else value)


def _folder(path: Path) -> Path:
    expanded = os.path.expanduser(os.path.expandvars(path))  # noqa: PTH111
    if expanded.startswith(("~", "$")):
        raise ValueError("it starts with an unknown user or variable")
    return Path(expanded).absolute()


def _servers(names: tuple[str, ...]) -> tuple[str, ...]:
    if not all(name.isdecimal() or name.lower() == "all" for name in names):
        raise ValueError("it takes Discord servers' ids, which are numbers, and the word all")
    return tuple(name.lower() for name in names)


def _time_zone(name: str) -> str:
    try:
        return name if name == "UTC" else find_time_zone(name.strip().replace(" ", "_"))
    except UserError as error:
        raise ValueError(str(error)) from error


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    """Holds the operator's settings, each of which `.env.example` explains."""

    model_config = SettingsConfigDict(
        env_prefix="NEWSDESK_",
        env_ignore_empty=True,
        env_file_encoding="utf-8-sig",
        dotenv_filtering="match_prefix",  # Other programs may share the file.
        populate_by_name=True,
    )

    slack_bot_token: SecretStr | None = Field(default=None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(default=None, validation_alias="SLACK_APP_TOKEN")
    discord_token: SecretStr | None = Field(default=None, validation_alias="DISCORD_TOKEN")
    database_url: SecretStr | None = Field(default=None, validation_alias="DATABASE_URL")

    home: Annotated[Path, AfterValidator(_folder)] = platformdirs.user_data_path("newsdesk")
    editors: Names = ()
    allowed_hosts: Names = ()
    contact: str = Field(default="", pattern=r"^[ -~]{0,200}$")  # It goes into a header.
    fetch_pages: bool = True
    servers: Annotated[Names, AfterValidator(_servers)] = ()
    time_zone: Annotated[str, AfterValidator(_time_zone)] = "UTC"
    command_prefix: str = Field(default="", pattern=r"^[a-z0-9_-]{0,20}$")
    voter_key: SecretStr | None = Field(default=None, min_length=16)
    encoder: str = DEFAULT_ENCODER
    precision: Literal["auto", "float32"] = "auto"
    health_port: int | None = Field(default=None, ge=1, le=65535)
    health_host: str = "127.0.0.1"
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)] = "INFO"
    slack_api_url: str = "https://slack.com/api/"
    slack_post_interval: float = Field(default=1.0, ge=0)

    @field_validator("*", mode="before")
    @classmethod
    def _as_pasted(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if not value.strip().isprintable():
            raise ValueError("it has a control character. Put a value with a backslash in single quotes")
        return value.strip().strip("“”‘’")

    @property
    def sqlite_path(self) -> Path:
        return self.home / "newsdesk.db"

    @property
    def store_url(self) -> str:
        return self.database_url.get_secret_value() if self.database_url else f"sqlite:///{self.sqlite_path}"


def load_settings() -> Settings:
    """Reads the settings. A variable that has a value in the environment wins over `.env`."""
    try:
        return Settings(_env_file=".env")  # type: ignore[call-arg]
    except UnicodeDecodeError:
        raise UserError(".env is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f".env cannot be read: {error.strerror}.") from None
    except ValidationError as error:
        # The message never has the value, which may be a secret.
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        variable = name if name.isupper() else f"NEWSDESK_{name.upper()}"
        if fault["type"] == "extra_forbidden":
            raise UserError(f"{variable} in .env is no setting. See .env.example.") from None
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise UserError(f"{variable} is wrong: {cause}. See .env.example.") from None
