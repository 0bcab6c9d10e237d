"""Checks Slack's tokens and scopes for `newsdesk doctor`."""

from bot.settings import Settings
from bot.slack.api import WebApi, granted_scopes, revealed
from bot.slack.failures import NEW_APP_TOKEN, NEW_BOT_TOKEN, REINSTALL
from bot.slack.manifest import SCOPES
from core.domain.chat import ChatError


def token_faults(settings: Settings) -> list[str]:
    """Returns the faults that show without asking Slack."""
    tokens = [
        ("SLACK_BOT_TOKEN", revealed(settings.slack_bot_token), "xoxb-", NEW_BOT_TOKEN),
        ("SLACK_APP_TOKEN", revealed(settings.slack_app_token), "xapp-", NEW_APP_TOKEN),
    ]
    faults = []
    for name, token, kind, fix in tokens:
        if not token:
            faults.append(f"{name} is not set. {fix}")
        elif not (token.startswith(kind) and token.isascii() and token.isprintable()):
            faults.append(f"{name} is not a token of the {kind} kind. {fix}")
    return faults


async def diagnose(settings: Settings) -> list[tuple[bool, str]]:
    if faults := token_faults(settings):
        return [(False, fault) for fault in faults]
    async with WebApi(settings) as api:
        return [*await _bot_token(api), await _app_token(api)]


async def _bot_token(api: WebApi) -> list[tuple[bool, str]]:
    try:
        identity = await api.call("auth.test")
    except ChatError as error:
        return [(False, str(error))]
    findings = [(True, f"SLACK_BOT_TOKEN works, as {identity['user']} in {identity['team']}.")]
    granted = granted_scopes(identity)
    if granted is None:
        return [*findings, (True, "Slack did not list the token's scopes. A missing one is named when it is needed.")]
    for scope, purpose in SCOPES.items():
        if scope in granted:
            findings.append((True, f"Slack scope {scope} is granted."))
        else:
            findings.append((False, f"Slack scope {scope} is missing, so the bot cannot {purpose}. {REINSTALL}"))
    return findings


async def _app_token(api: WebApi) -> tuple[bool, str]:
    # The socket itself stays shut: it would take events from a running bot.
    try:
        await api.socket_address()
    except ChatError as error:
        return False, str(error)
    return True, "SLACK_APP_TOKEN works."
