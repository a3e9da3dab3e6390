import pytest

from tests.retrieval.fakes import FakeInternet, FakeWikimedia


@pytest.fixture
def internet():
    return FakeInternet()


@pytest.fixture
def wiki(internet):
    return FakeWikimedia(internet)
