import pytest


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    if request.param == "postgresql":
        started = request.getfixturevalue("started_postgres")
        return request.getfixturevalue("postgres").new_database(like=started)
    return None
