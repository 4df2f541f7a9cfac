import numpy  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from shapesight.core.blas import serial_blas


def fewest_threads():
    return min(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")


def test_the_limit_holds_until_its_last_user_leaves():
    with threadpool_limits(2, "blas"):
        before, first, second = fewest_threads(), serial_blas(), serial_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert fewest_threads() == 1
        second.__exit__(None, None, None)
        assert fewest_threads() == before
