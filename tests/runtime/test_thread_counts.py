"""The number of threads follows what the process may use."""

import os

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from netwright.runtime import threads

V1 = "cpu.cfs_quota_us", "cpu.cfs_period_us"


@pytest.fixture
def system(tmp_path, monkeypatch):
    def write(groups, files):
        for name, text in {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{x}": files[x] for x in files}}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")

    monkeypatch.setattr(threads, "_ROOT", tmp_path)
    monkeypatch.setattr(threads, "_quota", threads._quota.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    return write


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/", {"cpu.max": "3200000 100000"}, 16),
        ("0::/", {"cpu.max": "20000 100000"}, 1),
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        ("1:cpu:/", {f"cpu/{V1[0]}": "-1", f"cpu/{V1[1]}": "100000"}, 16),
        ("1:cpu,cpuacct:/a", {f"cpu,cpuacct/a/{V1[0]}": "200000", f"cpu,cpuacct/a/{V1[1]}": "50000"}, 4),
        ("2:cpuset:/\n1:cpuacct,cpu:/seen/from/outside", {f"cpu/{V1[0]}": "200000", f"cpu/{V1[1]}": "100000"}, 2),
    ],
)
def test_the_quota(system, groups, files, expected):
    system(groups, files)
    assert threads.default_threads() == expected


@pytest.mark.parametrize(("text", "expected"), [("3", 3), (" 4,2", 4), ("64", 16), ("0", 16), ("", 16), ("all", 16)])
def test_the_variable_of_openmp(system, text, expected, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", text)
    assert threads.default_threads() == expected


@pytest.mark.parametrize(
    ("quota", "asked", "expected"),
    [("max", 8, 3), ("max", 2, 2), ("max", None, 3), (2, None, 2), (2, 8, 2), (4, None, 3)],
)
def test_blas_is_only_ever_lowered(system, quota, asked, expected):
    system("0::/", {"cpu.max": f"{quota} 1"})
    with threadpool_limits(3, "blas"), threads.blas_threads(asked):
        assert {x["num_threads"] for x in threadpool_info() if x["user_api"] == "blas"} == {expected}
