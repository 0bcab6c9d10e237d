"""Gives access to gensim, which only some kinds of training need and which has no wheel for the newest Python."""

from types import ModuleType

from models.errors import UserError


def import_gensim(needed_by: str) -> ModuleType:
    try:
        import gensim
    except ImportError as error:
        raise UserError(
            f"{needed_by} needs gensim, which is not installed. Run `pip install gensim`, under Python 3.13 or "
            "earlier if it has no wheel for yours. A model that was trained there serves without it."
        ) from error
    return gensim
