import pytest

from tests.support.web import Site


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
async def web(site):
    async with site.web(names=["news.test", "bit.ly"]) as web:
        yield web
