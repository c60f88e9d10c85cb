import os
import signal
import socket
import threading
from pathlib import Path

import pytest
from stand_ins.jobs import calls, make_inputs, run, wait_until

distributed = pytest.importorskip("distributed")


def test_a_cluster_that_loses_a_worker_gives_a_local_runs_results(tmp_path, monkeypatch):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    # Started elsewhere, so that its workers must be told where relative paths begin.
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        monkeypatch.chdir(tmp_path)
        make_inputs("ok", "fault", "crash", "refuse", *["wait for gate"] * 6, *["ok", "fault"] * 10)

        def kill_a_busy_worker():
            wait_until(lambda: sum("004" <= stem <= "009" for stem in calls()) == 2)
            os.kill(cluster.workers[0].pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            Path("gate").touch()

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        assert run("in", "--json", "cluster.json", "--scheduler", cluster.scheduler_address) == 2
        killer.join()
    assert len(calls()) > 30  # the lost worker's input was judged again
    run("in", "--json", "local.json")
    assert Path("cluster.json").read_text() == Path("local.json").read_text()


def test_an_absent_scheduler_is_a_clear_error(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("stereolint.batch.cluster.CONNECT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert run(*make_inputs("ok"), "--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}") == 2
    assert "cannot reach a Dask scheduler" in capsys.readouterr().err
