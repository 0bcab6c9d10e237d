"""The chat commands, written once for every platform. `command.py` shows how to add one."""
