"""Collects every command that a module under `core.commands` defines."""

import importlib
import pkgutil

import core.commands
from core.commands.command import ChatCommand


def _discover() -> dict[str, ChatCommand]:
    found: dict[str, ChatCommand] = {}
    for module in pkgutil.walk_packages(core.commands.__path__, "core.commands."):
        # The modules beside this one are the machinery, and the commands are in the folders.
        if module.name.count(".") > 2:
            members = vars(importlib.import_module(module.name)).values()
            found |= {member.name: member for member in members if isinstance(member, ChatCommand)}
    return dict(sorted(found.items()))


COMMANDS = _discover()
SPECS = tuple(command.spec for command in COMMANDS.values())
