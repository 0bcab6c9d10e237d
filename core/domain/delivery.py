"""Decides what becomes of a message that waits in the outbox."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from core.domain.backoff import back_off
from core.domain.chat import Content

LEASE = timedelta(seconds=45)  # After a crash in mid-send, the message is looked at again this much later.


@dataclass(frozen=True)
class Outgoing:
    """A message in the outbox that is not yet known to be posted."""

    id: int
    digest_id: int
    content: Content
    key: str
    thread: str | None
    attempts: int
    not_before: datetime
    expires_at: datetime
    uncertain_since: datetime | None  # This is the time of the first attempt that may have arrived.
    silent: bool = False  # Only an edition's first message notifies.
    whole: bool = False  # It is a compact digest or a recap, so that losing it would lose the edition.
    announcement: str | None = None  # the id of the message that it is to be written into


class DeliveryStep(Enum):
    WAIT = auto()
    SEND = auto()
    INVESTIGATE = auto()  # It may have arrived, and the platform would no longer recognise a repeat.
    EXPIRE = auto()  # It never went out, and its day has passed.


def next_step(message: Outgoing, repeat_window: timedelta, now: datetime) -> DeliveryStep:
    if message.not_before > now:
        return DeliveryStep.WAIT
    if message.uncertain_since:
        safe_until = message.expires_at if message.announcement else message.uncertain_since + repeat_window
        return DeliveryStep.SEND if now < safe_until else DeliveryStep.INVESTIGATE
    return DeliveryStep.SEND if now < message.expires_at else DeliveryStep.EXPIRE


def pause_after_failure(failures: int) -> timedelta:
    return back_off(failures, timedelta(seconds=1), timedelta(minutes=5))


def pause_after_loss(losses: int) -> timedelta:
    """Grows steeply, since each attempt during an outage may lose a message, or leave an announcement behind."""
    return back_off(losses, timedelta(seconds=2), timedelta(minutes=30), factor=8)
