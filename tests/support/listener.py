from core.commands.catalogue import SPECS
from core.domain.chat import Reply, say


class FakeListener:
    """Stands in for the product: notes what an adapter tells it, and answers with `reply` or an echo."""

    commands = SPECS

    def __init__(self):
        self.requests, self.reactions, self.clears = [], [], []
        self.connections, self.joins, self.removals = [], [], []
        self.moves = []
        self.reply = None
        self.while_handling = None

    async def handle(self, request):
        self.requests.append(request)
        if self.while_handling:
            await self.while_handling(request)
        return self.reply or Reply(say("You said ", request.text), request.public)

    async def react(self, reaction):
        self.reactions.append(reaction)

    async def clear_reactions(self, place, message_id, emoji, at):
        self.clears.append((place, message_id, emoji))

    async def connected(self, platform, workspaces):
        self.connections.append((platform, list(workspaces)))

    async def joined(self, platform, workspace):
        self.joins.append((platform, workspace))

    async def moved(self, place, channel):
        self.moves.append((place, channel))

    async def removed(self, platform, workspace):
        self.removals.append((platform, workspace))
