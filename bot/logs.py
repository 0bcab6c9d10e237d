"""Logs to standard error, with every secret blanked out whichever library lets it slip."""

import logging
import re
import warnings

from bot.settings import Settings

# Past its host, any address may hold a secret: a feed's key, a response_url, a database's password.
_ADDRESS = re.compile(r"([a-z][a-z0-9+.-]{0,30}://)(?:[^\s/@]*@)?([^\s/?#'\"]*)[^\s'\"]*", re.IGNORECASE)
# Below WARNING, these log the payloads of commands, whose text is promised not to be logged.
_LIBRARIES = ("aiohttp", "alembic", "apscheduler", "asyncio", "discord", "httpx", "slack_bolt", "slack_sdk")


class SecretlessFormatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        tokens = (settings.slack_bot_token, settings.slack_app_token, settings.discord_token, settings.voter_key)
        self._secrets = [token.get_secret_value() for token in tokens if token]

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return _ADDRESS.sub(r"\1\2", text)


def configure_logging(settings: Settings, level: str | None = None) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(SecretlessFormatter(settings))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for own in ("bot", "core", "models"):
        logging.getLogger(own).setLevel(level or settings.log_level)
    for library in _LIBRARIES:
        logging.getLogger(library).setLevel(logging.WARNING)
    # It warns whenever a slow tick makes it skip the next, which loses nothing.
    logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
    # trafilatura warns of every page that has no text, and of a kind of proxy that we never use.
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "SOCKS support")
