import pytest


@pytest.fixture
def db(released_db):
    return released_db
