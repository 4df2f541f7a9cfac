import threading

import pytest

from shapesight.core import pool
from shapesight.core.pool import imap, map_ranges, worker_count, workers


def test_results_keep_their_order_and_nested_work_starts_no_threads():
    with workers(3):
        assert list(imap(lambda item: (item, worker_count()), range(50))) == [(item, 1) for item in range(50)]


def test_one_worker_stays_on_the_calling_thread():
    with workers(1):
        assert set(imap(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}


def test_ranges_cover_every_item_once():
    with workers(2):
        assert [item for part in map_ranges(range, 101, least=10) for item in part] == list(range(101))


def test_an_error_reaches_the_caller():
    with workers(2), pytest.raises(ZeroDivisionError):
        list(imap(lambda item: 1 / item, [2, 1, 0, 3]))


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({}, 64),
    ],
)
def test_a_containers_quota_limits_the_threads(tmp_path, monkeypatch, files, count):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(pool, "_CGROUP", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    assert worker_count() == count
