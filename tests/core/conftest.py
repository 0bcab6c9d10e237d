import pytest

from tests.support.office import open_office


@pytest.fixture
async def office():
    async with open_office() as office:
        yield office


@pytest.fixture
async def stored(database_url):
    """An office on each of the two databases in turn."""
    async with open_office(database_url) as office:
        yield office
