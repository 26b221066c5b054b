"""One boot of the guest for all tests, and the same tests on this machine's own PMU."""

import pytest

pytest.register_assert_rewrite("guest", "machines")

from machines import Guest, Native  # noqa: E402


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    made = Guest(tmp_path_factory.mktemp("guest"))
    yield made
    made.clean_up()


@pytest.fixture(scope="session")
def native(tmp_path_factory):
    made = Native(tmp_path_factory.mktemp("native"))
    yield made
    made.clean_up()


@pytest.fixture(params=["guest", "native"])
def machine(request):
    return request.getfixturevalue(request.param)
