"""Every setting, read from the environment and from `.env` in the working folder."""

from pathlib import Path

import platformdirs
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NEWSDESK_", env_file=".env", extra="ignore", populate_by_name=True)

    home: Path = platformdirs.user_data_path("newsdesk")
    slack_bot_token: SecretStr | None = Field(None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(None, validation_alias="SLACK_APP_TOKEN")
    slack_api_url: str = "https://slack.com/api/"
    discord_token: SecretStr | None = Field(None, validation_alias="DISCORD_TOKEN")
    command_prefix: str = ""


def load_settings() -> Settings:
    return Settings()
