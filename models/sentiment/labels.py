"""Names the sentiment labels, without importing torch."""

from typing import NamedTuple

POLARITIES = ("positive", "negative", "neutral")
OFF_TOPIC = "off-topic"
LABELS = (*POLARITIES, OFF_TOPIC)
UNSURE = "unsure"


class LabelledText(NamedTuple):
    text: str
    entity: str
    label: str
