import pytest

from tests.scheduling.extender_server import serving


@pytest.fixture
def server():
    with serving() as started:
        yield started
