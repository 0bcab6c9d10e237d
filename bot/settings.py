"""Every setting, read from the environment and from `.env` in the working folder."""

import io
import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from dotenv.parser import parse_stream
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from core.domain.schedule import find_time_zone
from core.tables.text_file import open_text
from models.errors import UserError
from models.nn.hub import DEFAULT_ENCODER

_LIST = re.compile(r"\[[^:]*]|\[\s*[\"'].*]")  # but not an IPv6 address
_REFERENCE = re.compile(r"\$\{(\w+)}")


def _split(value: Any) -> Any:
    return (
        re.findall(r"""[^\s,;"'@<>]+""", value.removeprefix("[").removesuffix("]") if _LIST.fullmatch(value) else value)
        if isinstance(value, str)
        else value
    )


def _folder(path: Path) -> Path:
    expanded = os.path.expanduser(os.path.expandvars(path))  # noqa: PTH111
    if expanded.startswith(("~", "$")):
        raise ValueError("it starts with an unknown user or variable")
    return Path(expanded).absolute()


def _time_zone(name: str) -> str:
    try:
        return name if name == "UTC" else find_time_zone(name.strip().replace(" ", "_"))
    except UserError as error:
        raise ValueError(str(error)) from error


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    """`.env.example` explains each one."""

    model_config = SettingsConfigDict(env_prefix="NEWSDESK_", env_ignore_empty=True, populate_by_name=True)

    slack_bot_token: SecretStr | None = Field(default=None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(default=None, validation_alias="SLACK_APP_TOKEN")
    discord_token: SecretStr | None = Field(default=None, validation_alias="DISCORD_TOKEN")
    database_url: SecretStr | None = Field(default=None, validation_alias="DATABASE_URL")

    home: Annotated[Path, AfterValidator(_folder)] = platformdirs.user_data_path("newsdesk")
    editors: Names = ()
    allowed_hosts: Names = ()
    time_zone: Annotated[str, AfterValidator(_time_zone)] = "UTC"
    command_prefix: str = Field(default="", pattern=r"^[a-z0-9_-]{0,20}$")
    voter_key: SecretStr | None = Field(default=None, min_length=16)
    # The models read these two from the environment themselves; here they are checked.
    encoder: str = DEFAULT_ENCODER
    precision: Literal["auto", "float32"] = "auto"
    health_port: int | None = Field(default=None, ge=1, le=65535)
    health_host: str = "127.0.0.1"
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)] = "INFO"
    slack_api_url: str = "https://slack.com/api/"
    slack_post_interval: float = Field(default=1.0, ge=0)

    @property
    def sqlite_path(self) -> Path:
        return self.home / "newsdesk.db"

    @property
    def store_url(self) -> str:
        return self.database_url.get_secret_value() if self.database_url else f"sqlite:///{self.sqlite_path}"


def load_settings() -> Settings:
    """A variable that has a value already wins over `.env`."""
    if Path(".env").is_file():
        for name, value in _env_file().items():
            os.environ[name] = os.environ.get(name) or value
    try:
        return Settings()
    except ValidationError as error:
        # Never with the value, which may be a secret.
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise UserError(f"NEWSDESK_{str(fault['loc'][0]).upper()} is wrong: {cause}. See .env.example.") from None


def _env_file() -> dict[str, str]:
    with open_text(".env") as file:
        bindings = list(parse_stream(io.StringIO("".join(file.lines()))))
    known = [str(field.validation_alias or f"NEWSDESK_{name.upper()}") for name, field in Settings.model_fields.items()]
    values: dict[str, str] = {}
    lines = {}
    for key, value, (text, first_line), broken in bindings:
        line = first_line + text[: len(text) - len(text.lstrip())].count("\n")
        if broken or (key and value is None):
            raise file.error(line, "write it as NAME=value, or start it with # to leave it out.")
        if key and value and key.upper() in known:
            if not value.strip().isprintable():
                raise file.error(line, "between double quotes a backslash is an escape. Use single quotes.")
            try:
                value = _REFERENCE.sub(lambda name: os.environ.get(name[1]) or values[name[1]], value)
            except KeyError:
                raise file.error(line, "a ${NAME} there is set neither above it nor in the environment.") from None
        if key and value:
            values[key.upper() if key.upper() in known else key] = value.strip("“”‘’ ")
            lines[key] = line
    unset = [name for name in known if name not in values]
    for key, line in lines.items():
        # Other programs may share the file, so a name that is not clearly ours is an error only as a near miss.
        close = get_close_matches(key.upper(), unset, n=1, cutoff=0 if key.upper().startswith("NEWSDESK_") else 0.83)
        if close and key.upper() not in known:
            raise file.error(line, f"{key} is no setting. Did you mean {close[0]}?")
    return values
