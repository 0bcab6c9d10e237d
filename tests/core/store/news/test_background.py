from datetime import timedelta

import numpy as np

from core.digest.feedback import load_background
from core.store.desk import desks
from core.store.news import background
from tests.support.office import ELSEWHERE, FOOD, HERE, SPACE, open_office


async def test_it_holds_just_the_desks_own_stories_each_with_its_own_vector(database_url):
    async with open_office(database_url) as office:
        await office.say(f"add {office.feed([*SPACE, 'Die Regierung beschließt ein neues Gesetz zur Rente'])}")
        await office.say(f"add {office.feed(FOOD, 'food')}", place=ELSEWHERE)
        reader, desk = office.newsroom.services.models.reader_identity(), office.db.read_now(desks.find, HERE)
        stories = sorted(office.db.read_now(load_background, desk, office.now, reader), key=lambda story: -story.id)

        def read(most=100, encoder=reader):
            return office.db.read_now(background.read, desk.id, office.now - timedelta(days=1), most, encoder)

        ids, vectors = read()
        assert ids == [story.id for story in stories] and len(ids) == len(SPACE) + 1
        assert np.array_equal(vectors.vectors, [story.vector for story in stories])
        assert list(zip(vectors.english, vectors.domains, strict=True)) == [(s.english, s.domain) for s in stories]
        assert len(read(most=3)[0]) == 3 and read(encoder="another")[0] == []
