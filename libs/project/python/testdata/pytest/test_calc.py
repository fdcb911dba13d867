import pytest

from calc import divide


def test_passes():
    assert divide(6, 2) == 3


def test_differs():
    assert divide(6, 2) == 4


def test_crashes():
    divide(6, 0)


@pytest.mark.skip
def test_skipped():
    pass
