"""Defines `newsdesk desks`."""

from contextlib import closing
from typing import Annotated

import typer

from bot.cli.output import print_line, print_note
from models.errors import UserError

commands = typer.Typer()


@commands.command(name="desks")
def list_desks(
    erase: Annotated[int | None, typer.Option(metavar="N", help="Erase this desk, with its sources and votes.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before erasing.")] = False,
) -> None:
    """List every desk, or erase one whose channel is gone."""
    from bot.home import open_database
    from bot.settings import load_settings
    from core.domain.english import counted
    from core.store.desk import desks
    from core.store.news import sources

    with closing(open_database(load_settings())) as db:
        lines = {}
        for desk, suspended_at in db.read_now(desks.every):
            state = (
                f"suspended since {suspended_at:%Y-%m-%d}" if suspended_at else "paused" if desk.paused else "active"
            )
            where = f"{desk.place.platform} {desk.place.workspace} {desk.place.channel}"
            followed = counted(len(db.read_now(sources.followed, desk.id)), "source")
            lines[desk.id] = f"{desk.id}  {where}  {followed}  {desk.schedule}  {state}"
        if erase is None:
            for line in lines.values():
                print_line(line)
            if not lines:
                print_note("There is no desk yet. `/newsdesk add` in a channel starts one.")
            return
        if erase not in lines:
            raise UserError(f"There is no desk {erase}. `newsdesk desks` lists them.")
        if not yes:
            typer.confirm(f"{lines[erase]}\nErase this desk for good?", abort=True, err=True)
        db.write_now(desks.erase, erase)
        print_note(f"Desk {erase} is erased.")
