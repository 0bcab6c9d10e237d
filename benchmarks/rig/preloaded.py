"""What the fork server imports, so that its children need not."""

import bot.app
import bot.cli.main
import bot.discord.adapter
import bot.slack.adapter  # noqa: F401
import core.ranking.selection  # noqa: F401
import models.frontpage.scorer
import models.language  # noqa: F401
from models.nn.encoder import base_encoder

base_encoder()
