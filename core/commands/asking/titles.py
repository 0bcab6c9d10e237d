"""`/generate title` writes notebook titles."""

from core.commands.call import Call
from core.commands.command import ChatCommand
from core.domain.chat import Message
from core.domain.command_spec import Option

TITLES = 3


GENERATE_TITLE = ChatCommand(
    "generate title", "Three Kaggle-style notebook titles", Option("topic", "What the notebook is about"), default=True
)


@GENERATE_TITLE.form("[topic]", "Writes three titles", example="penguins")
async def generate_title(call: Call, topic: str) -> Message:
    def write() -> list[str]:
        generator = call.services.models.generator()
        return generator.generate(TITLES, topic) if topic else generator.deal(TITLES)

    return Message([[title] for title in await call.services.compute(write)])
