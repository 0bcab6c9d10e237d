"""Checks an installation. Each finding is whether something is sound, and a line that says how to fix it if not."""

from collections.abc import Callable
from contextlib import closing
from functools import partial

from bot.home import checked_voter_key, open_database
from bot.settings import Settings
from core.domain.english import counted
from core.inference.serving import Models
from core.jobs.services import utc_now
from core.store.desk import desks
from core.store.news import sources
from models.errors import UserError
from models.nn.encoder import serving_dtype

Finding = tuple[bool, str]


async def diagnose(settings: Settings) -> list[Finding]:
    findings = await _platforms(settings)
    models = Models(settings.home)
    loaders = {
        "significance": models.reader,
        "frontpage": models.scorer,
        "sentiment": models.judge,
        "titles": models.generator,
    }
    checks = [partial(_store, settings), partial(_encoder, settings, models)]
    for check in [*checks, *(partial(_model, models, task, load) for task, load in loaders.items())]:
        try:
            findings += check()
        except UserError as error:
            findings.append((False, str(error)))
    return list(dict.fromkeys(findings))  # Every model fails alike when the encoder does.


async def _platforms(settings: Settings) -> list[Finding]:
    findings: list[Finding] = []
    if settings.slack_bot_token or settings.slack_app_token:
        from bot.slack.checks import diagnose as diagnose_slack

        findings += await diagnose_slack(settings)
    if settings.discord_token:
        from bot.discord.checks import diagnose as diagnose_discord

        findings += await diagnose_discord(settings)
    return findings or [
        (False, "Slack: SLACK_BOT_TOKEN and SLACK_APP_TOKEN are not set. `newsdesk setup slack` says how to get them."),
        (False, "Discord: DISCORD_TOKEN is not set; see `newsdesk setup discord`. One platform is enough."),
    ]


def _store(settings: Settings) -> list[Finding]:
    with closing(open_database(settings)) as db, db.explaining_errors():
        checked_voter_key(settings, db)
        active = db.read_now(desks.active)
        followed = {each.id: each for desk in active for each in db.read_now(sources.followed, desk.id)}
    now = utc_now()
    summary = f"Database {db.name}: {counted(len(active), 'desk')}, {counted(len(followed), 'source')}."
    failing = [each for each in followed.values() if each.trouble(now) == "failing"]
    return [(True, summary), *((False, f"{each.source.label} is {each.health(now)}") for each in failing)]


def _encoder(settings: Settings, models: Models) -> list[Finding]:
    models.reader()
    precision = str(serving_dtype()).removeprefix("torch.")
    return [(True, f"Encoder {settings.encoder}, in {precision}.")]


def _model(models: Models, task: str, load: Callable[[], object]) -> list[Finding]:
    load()
    if task in models.faults:
        return [(False, models.faults[task])]
    number = models.versions.current(task).number
    return [(True, f"Model {task}: {f'version {number}' if number else 'the shipped one'}.")]
