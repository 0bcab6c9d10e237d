from datetime import timedelta

from core.domain.backoff import back_off


def test_the_wait_grows_to_its_limit():
    assert [back_off(failures, 1.0, 10.0) for failures in range(1, 7)] == [1, 2, 4, 8, 10, 10]
    assert [back_off(failures, 2.0, 1800.0, factor=8) for failures in range(1, 6)] == [2, 16, 128, 1024, 1800]


def test_years_of_failures_do_not_overflow():
    assert back_off(10**9, timedelta(minutes=5), timedelta(hours=4)) == timedelta(hours=4)
