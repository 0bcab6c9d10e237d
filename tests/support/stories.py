"""Makes stories by hand, for tests that need no model."""

from itertools import count

import numpy as np

from core.domain.links import domain_of, link_key
from core.domain.story import Share, Story
from tests.support.office import MONDAY

_ids = count(1)


def story(headline, url=None, **fields):
    """Each has a vector of its own, unlike any other."""
    number = next(_ids)
    url = url or f"https://site{number}.example/story"
    vector = np.random.default_rng(number).normal(size=384).astype(np.float32)
    usual = {
        "domain": domain_of(url),
        "dated_at": MONDAY,
        "vector": vector / np.linalg.norm(vector),
        "chance": 0.1,
        "shares": (Share("Wire", 1),),
    }
    return Story(id=number, headline=headline, url=url, link_key=link_key(url), **usual | fields)


def from_member(headline, url=None, typed=False, **fields):
    return story(headline, url, shares=(Share("a colleague", 9, by_member=True, typed=typed),), **fields)
