"""Turns Slack's error names into causes and fixes."""

from core.domain.chat import ChatError, NotSent, OutcomeUnknown, Refused

REINSTALL = "Paste the output of `newsdesk setup slack` into the app's App Manifest page and reinstall the app."
NEW_BOT_TOKEN = "Install the app at api.slack.com/apps and put its Bot User OAuth Token (xoxb-) in SLACK_BOT_TOKEN."
NEW_APP_TOKEN = (
    "Under Basic Information at api.slack.com/apps, generate an app-level token (xapp-) with connections:write "
    "and put it in SLACK_APP_TOKEN."
)
NOT_INVITED = "The bot is not in this channel. Add it with /invite @Newsdesk."
ARCHIVED = "This channel is archived. Unarchive it, or use another channel."
RESTRICTED = "Posting in this channel is restricted. Ask a Slack admin to let the bot post, or use another channel."

DEAD_TOKEN = {"invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired"}
WRONG_TOKEN = {"not_allowed_token_type"}
_SLOW_DOWN = {"ratelimited", "rate_limited"}
_PERHAPS_DONE = {"internal_error", "fatal_error", "service_unavailable", "update_failed"}
_LATER = {"team_added_to_org", "org_login_required", "external_channel_migrating", "message_limit_exceeded"}
# The call was not carried out, and neither the message nor the token is at fault.
_WORTH_RETRYING = {
    "accesslimited": "Slack takes this app's calls only from certain networks. Ask a Slack admin to allow this one.",
    "access_denied": "Slack denies this app access at present. Ask a Slack admin to check the app's approval.",
    "enterprise_is_restricted": "Slack restricts this app in the organisation. Ask an organisation admin to allow it.",
    "request_timeout": "The request reached Slack cut short. Check this machine's network.",
}
_SDK_HELPERS = {"files.upload_v2"}  # Each makes several calls, and has no page in Slack's reference.
_CHANNEL_FAULTS = {
    "not_in_channel": NOT_INVITED,
    "channel_not_found": NOT_INVITED,  # This is how a private channel looks from outside.
    "is_archived": ARCHIVED,
    "is_inactive": ARCHIVED,
    "restricted_action": RESTRICTED,
    "restricted_action_read_only_channel": RESTRICTED,
    "restricted_action_thread_only_channel": RESTRICTED,
    "posting_to_channel_denied": RESTRICTED,
    "app_access_restricted": RESTRICTED,
    "ekm_access_denied": RESTRICTED,
    "no_permission": RESTRICTED,
    "messages_tab_disabled": f"The app's Messages tab is off, so it cannot send direct messages. {REINSTALL}",
}


class SlackRefused(Refused):
    code = ""


def missing_scopes(names: str) -> Refused:
    return Refused(f"The Slack app lacks the scope {names}. {REINSTALL}")


def failure(method: str, status: int, code: str, retry_after: float | None = None, needed: str = "") -> ChatError:
    if status == 429 or code in _SLOW_DOWN:
        return NotSent("Slack asked the bot to slow down.", retry_after or 1.0)
    if status >= 500 or code in _PERHAPS_DONE or (status == 200 and not code):
        return OutcomeUnknown(f"Slack failed while handling {method} ({code or f'HTTP {status}'}).")
    if code in _WORTH_RETRYING:
        return NotSent(_WORTH_RETRYING[code])
    if code in _LATER or not code:
        return NotSent(f"Slack cannot take {method} at present ({code or f'HTTP {status}'}).")
    refusal = _refusal(method, code, needed)
    refusal.code = code
    return refusal


def _refusal(method: str, code: str, needed: str) -> SlackRefused:
    if method == "apps.connections.open":
        return SlackRefused(f"Slack rejected SLACK_APP_TOKEN ({code}). {NEW_APP_TOKEN}", "workspace")
    if code in DEAD_TOKEN | WRONG_TOKEN or method == "auth.test":
        return SlackRefused(f"Slack rejected SLACK_BOT_TOKEN ({code}). {NEW_BOT_TOKEN}", "workspace")
    if code == "missing_scope":
        return SlackRefused(str(missing_scopes(needed or f"for {method}")))
    if code in _CHANNEL_FAULTS:
        return SlackRefused(_CHANNEL_FAULTS[code])
    if method in _SDK_HELPERS:
        return SlackRefused(f"Slack refused the file ({code}).", "message")
    return SlackRefused(f"Slack refused {method} ({code}). See docs.slack.dev/reference/methods/{method}.", "message")
