from core.commands.call import Call
from core.commands.specs import COMMANDS
from core.domain.chat import Bold, Command, Line, Message


async def show(call: Call) -> Message:
    def lines(for_editors: bool) -> list[Line]:
        specs = [spec for spec in COMMANDS if spec.for_editors == for_editors]
        return [[Command(f"{spec.name} {spec.usage}".strip()), f"  {spec.summary}"] for spec in specs]

    start: Line = ["To start a desk in this channel: ", Command("newsdesk add tech"), " (or finance, ml, hn, a site)."]
    return Message(
        [
            *([] if call.existing_desk else [start]),
            [Bold("For everyone")],
            *lines(for_editors=False),
            [Bold("For editors")],
            *lines(for_editors=True),
            ["Only you see my replies, unless you end a command with --public."],
        ]
    )
