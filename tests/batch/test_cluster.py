import socket
import subprocess
from pathlib import Path

import psutil
import pytest
from stand_ins.jobs import LAUNCH, calls, local_cluster, make_inputs, run, wait_until

from stereolint.report.jsonfile import read_results

pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Started elsewhere, so that its worker must be told where relative paths begin."""
    with local_cluster(1, tmp_path_factory.mktemp("dask"), allowed_failures=0) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def start(hurry: str, address: str, **options) -> subprocess.Popen:
    """A run in a process of its own, with one of its waits shortened."""
    code = f"import stereolint.batch.cluster as cluster; cluster.{hurry}; {LAUNCH[-1]}"
    return subprocess.Popen([*LAUNCH[:-1], code, "in", "--scheduler", address], **options)


def test_a_crash_costs_one_result_and_spares_the_dask_worker(cluster):
    make_inputs("ok", "fault", "crash", "refuse", *["ok", "fault"] * 10)
    assert run("in", "--json", "cluster.json", "--scheduler", cluster.scheduler_address) == 2
    run("in", "--json", "local.json")
    assert Path("cluster.json").read_text() == Path("local.json").read_text()


def test_a_worker_of_another_version_is_refused(cluster, monkeypatch, capsys):
    monkeypatch.setattr("stereolint.batch.cluster.product_digest", lambda: "newer")
    assert run(*make_inputs("ok"), "--scheduler", cluster.scheduler_address) == 2
    assert "another version of stereolint" in capsys.readouterr().err
    assert not calls()


def test_a_killed_run_does_not_keep_the_clusters_memory(cluster):
    make_inputs("ok", "wait for gate")
    with start("REST_AFTER_S = 0.1", cluster.scheduler_address) as process:
        wait_until(lambda: "001" in calls())
        process.kill()
    crew = psutil.Process(cluster.workers[0].pid).children()
    Path("gate").touch()
    assert crew
    assert not psutil.wait_procs(crew, timeout=60)[1]


@pytest.mark.skipif(psutil.WINDOWS, reason="a worker's parent there is a launcher")
def test_an_input_that_dask_gives_up_on_costs_one_result(cluster):
    assert run(*make_inputs("kill parent"), "--json", "out.json", "--scheduler", cluster.scheduler_address) == 2
    assert "died" in read_results("out.json")[0].error


def test_a_lost_scheduler_is_a_clear_error(tmp_path):
    make_inputs("ok", "ok")
    with local_cluster(0, tmp_path) as cluster:
        address = cluster.scheduler_address
        process = start("CONNECT_S = 2", address, stderr=subprocess.PIPE, text=True)
        wait_until(lambda: cluster.scheduler.tasks)
    assert process.communicate()[1] == f"error: the Dask scheduler at {address} was lost\n"
    assert process.returncode == 2


def test_a_scheduler_without_workers_is_a_clear_error(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("stereolint.batch.cluster.WAIT_FOR_WORKERS_S", 0)
    with local_cluster(0, tmp_path) as cluster:
        assert run(*make_inputs("ok"), "--scheduler", cluster.scheduler_address) == 2
    assert "has no workers" in capsys.readouterr().err


def test_an_absent_scheduler_is_a_clear_error(monkeypatch, capsys):
    monkeypatch.setattr("stereolint.batch.cluster.CONNECT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert run(*make_inputs("ok"), "--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}") == 2
    assert "cannot reach a Dask scheduler" in capsys.readouterr().err
