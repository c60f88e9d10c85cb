import json
import os
import signal
import subprocess
import sys
from concurrent.futures import Future
from itertools import count, islice
from pathlib import Path

import pytest
from stand_ins.jobs import LAUNCH, calls, make_inputs, run, wait_until

from stereolint.batch.pool import Pool, map_in_order
from stereolint.core.result import Result
from stereolint.media import Source
from stereolint.report.jsonfile import read_results

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, limits or file names")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STEREOLINT_DEBUG", raising=False)


@pytest.mark.parametrize(("orders", "status"), [(["ok", "ok"], 0), (["ok", "fault"], 1), (["refuse", "fault"], 2)])
def test_exit_status(orders, status):
    assert run(*make_inputs(*orders)) == status


def test_compiling_does_not_count_against_the_time_limit():
    make_inputs("compile for 5", "compile for 0 and hang")
    assert run("in", "--json", "out.json", "--jobs", "2", "--timeout", "4") == 2
    slow, hung = read_results("out.json")
    assert slow.ok
    assert "no progress for 4 s" in hung.error


@pytest.mark.parametrize("inputs", [1, 2])
@pytest.mark.parametrize("is_watched", [False, True])
def test_someone_who_watches_is_told_once_of_compiling(capsys, monkeypatch, inputs, is_watched):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_watched)
    assert run(*make_inputs(*["compile for 0"] * inputs)) == 0
    assert capsys.readouterr().err.count("Compiling") == is_watched


def test_each_kind_of_failure_costs_one_result():
    names = make_inputs("ok", "crash", "hang", "refuse", "bug", "chatter", "frames 50", "fault")
    assert run("in", "missing.png", "--json", "out.json", "--jobs", "3", "--timeout", "4") == 2
    results = read_results("out.json")
    assert [result.source for result in results] == [*names, "missing.png"]
    causes = [
        None,
        "crashed (exit status 9)",
        "no progress for 4 s",
        "cut short",
        "a slip",
        None,
        None,
        None,
        "no such",
    ]
    for result, cause in zip(results, causes, strict=True):
        assert cause in result.error if cause else result.verdict != "error"


def test_inputs_are_taken_only_as_they_are_needed():
    taken = count()

    def submit(source):
        future = Future()
        future.set_result(Result(source.name, "ok"))
        return future

    endless = (Source.of(f"{index}.png") for index in taken)
    results = list(islice(map_in_order(Pool(submit, lambda: 4), endless), 50))
    assert [result.source for result in results] == [f"{index}.png" for index in range(50)]
    assert next(taken) <= 55


def test_json_on_standard_output_stands_alone(capfd):
    make_inputs("chatter", "fault")
    run("in", "--json", "-")
    printed = capfd.readouterr()
    assert [result["verdict"] for result in json.loads(printed.out)["results"]] == ["ok", "fault"]
    assert "2 inputs: 1 ok, 1 with faults, 0 errors" in printed.err


@pytest.mark.parametrize("interrupt", [pytest.param(True, marks=posix), False])
def test_resume_repeats_nothing_and_loses_nothing(interrupt):
    names = make_inputs("wait for gate", *["ok", "fault"] * 5, "wait for gate", "ok")
    process = subprocess.Popen([*LAUNCH, "in", "--json", "out.json", "-j", "2"], stderr=subprocess.PIPE)
    wait_until(lambda: {"000", "011"} <= set(calls()))  # ten results are finished, and all wait behind the first input
    wait_until(lambda: any(names[10].encode() in path.read_bytes() for path in Path().glob(".out.json.resume*")))
    process.send_signal(signal.SIGINT) if interrupt else process.kill()
    assert process.wait() == 130 or not interrupt
    assert not Path("out.json").exists()
    Path("gate").touch()
    assert b"Traceback" not in process.communicate()[1]

    assert run("in", "--json", "out.json", "--resume") == 1
    assert calls() == sorted([f"{index:03}" for index in range(13)] + ["000", "011"])
    run("in", "--json", "whole.json")
    assert Path("out.json").read_text() == Path("whole.json").read_text()


def test_resume_judges_again_what_changed():
    names = make_inputs("ok", "ok", "refuse")
    run("in", "--json", "out.json", "--resume")
    Path(names[1]).write_text("fault")
    run("in", "--json", "out.json", "--resume")
    assert calls() == ["000", "001", "001", "002", "002"]
    assert read_results("out.json")[1].verdict == "fault"
    run("in", "--json", "out.json", "--resume", "--setting", "new")
    assert read_results("out.json")[0].extra["setting"] == "new"


def test_resume_judges_again_if_the_model_changed_or_an_output_is_gone():
    make_inputs("write a.out", "write b.out")
    Path("a.safetensors").write_text("weights")
    command = "in", "--json", "out.json", "--resume", "--model", "."
    run(*command)
    Path("b.out").unlink()
    run(*command)
    assert (calls(), Path("b.out").exists()) == (["000", "001", "001"], True)
    Path("a.safetensors").write_text("other weights")
    run(*command)
    assert calls() == ["000", "000", "001", "001", "001"]


def test_a_damaged_record_says_what_to_do(capsys):
    Path(".out.json.resume").write_text("a record that a power cut ruined")
    assert run(*make_inputs("ok"), "--json", "out.json", "--resume") == 2
    assert "run without --resume" in capsys.readouterr().err


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_crash_or_a_stop_leaves_nothing_half_written(stop):
    make_inputs("write a.out and crash", "write b.out and hang")
    process = subprocess.Popen([*LAUNCH, "in", "-j", "1"], stdout=subprocess.PIPE, text=True)
    assert "000.png" in process.stdout.readline()
    wait_until(lambda: list(Path().glob(".*.part.out")))
    process.send_signal(stop)
    assert ("Stopped after 1 of 2" in process.stdout.read(), process.wait()) == (True, 130)
    assert sorted(path.name for path in Path().iterdir()) == ["calls", "in"]


def test_a_finished_run_leaves_only_its_outputs():
    make_inputs("ok", "fault")
    Path("out").mkdir()
    Path("out/.a.json.resume").write_text("a record that a power cut ruined")
    assert run("in", "--json", "out/a.json", "--junit", "out/a.xml") == 1
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.json", "a.xml"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--json", "in/000.png"], "is an input"),
        (["--json", "other.png"], "named like an input"),
        (["--json", "in"], "a folder"),
        (["--json", ""], "a folder"),
        (["--json", "in/000.png/out.json"], "cannot write"),
        (["--junit", "x" * 300], "cannot write"),
        (["--report", "in/000.png"], "cannot write"),
        (["--report", "site"], "not a stereolint report"),
        (["--json", "same", "--junit", "site/../same"], "the same file"),
        (["--junit", "stereolint.toml"], "is an input"),
        (["--json", "stereolint-accepted.json"], "is an input"),
        (["--timeout", "nan"], "number of seconds"),
        (["--resume"], "--resume needs"),
        (["--left", "in/000.png"], "--right"),
        (["--layout", "diagonal"], "unknown layout"),
        (["--crop", "1,2,3"], "four whole numbers"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(options, message, capsys):
    make_inputs("ok", "ok")
    Path("stereolint.toml").touch()
    Path("stereolint-accepted.json").touch()
    Path("site").mkdir()
    Path("site/index.html").write_text("someone's own page")
    assert run("in", *options) == 2
    assert message in capsys.readouterr().err
    assert not calls()
    assert Path("in/000.png").read_text() == "ok"
    assert Path("site/index.html").read_text() == "someone's own page"


@posix
@pytest.mark.parametrize("inputs", [1, 2])
def test_a_full_disk_leaves_the_old_output_whole(inputs):
    import resource

    names = make_inputs(*["ok " * 2000] * inputs)
    Path("out.json").write_text("the last run")
    done = subprocess.run(
        [*LAUNCH, *names, "--json", "out.json", "--junit", "out.xml"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr[:19]) == (2, "error: cannot write")
    assert Path("out.json").read_text() == "the last run"
    assert not list(Path().glob("*.part*"))
    assert Path("out.xml").exists() == (inputs == 1)  # a batch stops at once, when its record cannot be written


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse these names")
def test_hostile_names_survive_a_narrow_console_and_a_resume():
    names = ["\x1b[2J[bold]", "line\nbreak", "眼 é", os.fsdecode(b"\xff\xfe"), "-rf", "x" * 250]
    Path("in").mkdir()
    for name in names:
        Path("in", f"{name}.png").write_text("fault")
    for _ in range(2):
        command = [*LAUNCH, "in", "--json", "out.json", "--junit", "out.xml", "--report", "page", "--resume"]
        done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
        assert (done.returncode, done.stderr) == (1, b"")
        assert rb"in/\x1b[2J[bold].png" in done.stdout
    assert len(calls()) == len(names)
    assert {result.source for result in read_results("out.json")} == {f"in/{name}.png" for name in names}


@posix
def test_outputs_may_be_pipes_and_links():
    make_inputs("ok", "fault")
    os.mkfifo("pipe")
    Path("link.xml").symlink_to("real.xml")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    assert run("in", "--json", "pipe", "--junit", "link.xml") == 1
    assert len(json.loads(os.read(reader, 10_000))["results"]) == 2
    os.close(reader)
    assert Path("link.xml").is_symlink()
    assert 'failures="1"' in Path("real.xml").read_text()


@pytest.mark.parametrize(("json_to", "status", "complaint"), [("out.json", 1, b""), ("-", 2, b"cannot write to")])
def test_a_reader_that_leaves_early_costs_no_file(json_to, status, complaint, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    make_inputs("fault", "fault")
    command = [*LAUNCH, "in", "--json", json_to, "--junit", "out.xml"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        said = process.stderr.read()
    assert (process.returncode, complaint in said, b"Exception" in said) == (status, True, False)
    assert 'failures="2"' in Path("out.xml").read_text()


def test_an_error_keeps_its_status_when_nobody_reads_it():
    with subprocess.Popen([*LAUNCH, "--layout", "diagonal"], stderr=subprocess.PIPE) as process:
        process.stderr.close()
    assert process.returncode == 2


def test_a_video_takes_over_the_cores_that_fall_idle(monkeypatch):
    monkeypatch.setattr("stereolint.batch.pool.available_cores", lambda: 4)
    make_inputs("wait for gate", "until alone")
    assert run("in", "--json", "out.json") == 0
    assert read_results("out.json")[1].extra["order"] == "[2, 4]"


@posix
def test_forgetting_resume_keeps_a_stopped_run(capfd):
    make_inputs("ok", "ok", "wait for gate")
    for earlier_runs, order in enumerate((["in"], ["in/002.png", "in"])):
        process = subprocess.Popen([*LAUNCH, *order, "--json", "out.json", "-j", "1"])
        wait_until(lambda earlier_runs=earlier_runs: calls().count("002") > earlier_runs)
        wait_until(lambda: any(b"001.png" in path.read_bytes() for path in Path().glob(".out.json.resume*")))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert "An earlier run finished 2 inputs" in capfd.readouterr().out
    Path("gate").touch()
    assert run("in", "--json", "out.json", "--resume") == 0
    assert calls() == ["000", "001", "002", "002", "002"]
