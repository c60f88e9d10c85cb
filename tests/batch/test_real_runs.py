"""Long runs through the real command and the real detector, on the rendered examples."""

import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from itertools import cycle, islice
from pathlib import Path

import psutil
import pytest
from stand_ins.jobs import local_cluster, wait_until
from stand_ins.judge import stereolint

from stereolint.core.stamps import PACKAGE
from stereolint.report.jsonfile import read_results

EXAMPLES = Path(__file__).parents[2] / "examples" / "screenshots"
FILES = 12


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """A folder that holds the inputs, and the results of a run that nothing happened to."""
    folder = tmp_path_factory.mktemp("undisturbed")
    (folder / "in").mkdir()
    for index, example in enumerate(islice(cycle(sorted(EXAMPLES.iterdir())), FILES)):
        shutil.copy(example, folder / "in" / f"{index:02}.jpg")
    assert start("check", "in", "--json", "whole.json", "-j", "1", cwd=folder).wait() == 1
    assert [result.ok for result in read_results(folder / "whole.json")] == [True, False, False, False] * 3
    return folder


@pytest.fixture(autouse=True)
def in_a_copy(undisturbed, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(undisturbed, tmp_path / "work"))


def start(*args, **options) -> psutil.Popen:
    command = [sys.executable, "-m", "stereolint", *args]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def workers_of(process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return [child for child in process.children(recursive=True) if "serve()" in "".join(child.cmdline())]
    return []


def await_a_fault() -> None:
    wait_until(lambda: any(b'"fault"' in path.read_bytes() for path in Path().glob(".out.json.resume*")))


def recalled(said: str) -> int:
    return int(re.search(r"Resumed: (\d+) of", said)[1])


@pytest.fixture
def resume(capsys):
    """Runs a command with --resume, and gives the number of inputs that it skipped."""

    def run(*args):
        assert stereolint(*args, "--json", "out.json", "--resume", "-j", 1) in (0, 1)
        return recalled(capsys.readouterr().out)

    return run


def test_a_cluster_that_loses_a_worker_gives_a_local_runs_results(tmp_path):
    pytest.importorskip("distributed")
    with local_cluster(2, tmp_path) as cluster:
        process = start("check", "in", "--json", "out.json", "--scheduler", cluster.scheduler_address)
        victim = psutil.Process(cluster.workers[0].pid)
        wait_until(lambda: workers_of(victim))  # it has begun its first input
        victim.kill()
        assert (process.communicate()[1], process.returncode) == ("", 1)
    assert Path("out.json").read_text() == Path("whole.json").read_text()


def test_resume_after_a_kill_repeats_nothing_and_loses_nothing(resume):
    process = start("check", "in", "--json", "out.json", "-j", "1")
    await_a_fault()
    process.kill()
    assert process.communicate()[1] == ""  # this also waits for the orphaned worker to go
    assert not Path("out.json").exists()
    with closing(sqlite3.connect(".out.json.resume")) as journal:
        (finished,) = journal.execute("select count(*) from results_v1").fetchone()
    assert 2 <= finished < FILES
    assert resume("check", "in") == finished
    assert Path("out.json").read_text() == Path("whole.json").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="a worker there is two processes")
@pytest.mark.parametrize(("mishap", "timeout_s", "cause"), [("kill", 300, "was killed"), ("suspend", 5, "no progress")])
def test_a_worker_that_dies_or_hangs_costs_one_result(mishap, timeout_s, cause):
    process = start("check", "in/0[0-2].jp?", "--json", "out.json", "-j", "1", "--timeout", str(timeout_s))
    wait_until(lambda: workers_of(process))
    getattr(workers_of(process)[0], mishap)()
    assert (process.communicate()[1], process.returncode) == ("", 2)
    lost, *others = read_results("out.json")
    assert cause in lost.error
    assert others == read_results("whole.json")[1:3]


def test_a_changed_file_setting_or_model_is_judged_again(resume):
    Path("model").mkdir()
    for weights in (PACKAGE / "weights").glob("*.onnx"):
        shutil.copy(weights, "model")
    command = "check", "in/00.jpg", "in/01.jpg", "--model", "model"
    assert [resume(*command), resume(*command)] == [0, 2]
    shutil.copy("in/02.jpg", "in/00.jpg")
    assert resume(*command) == 1
    assert not read_results("out.json")[0].ok
    Path("stereolint.toml").write_text("ignore_regions = [{box = [0, 0, 9999, 9999]}]")
    assert resume(*command) == 0
    assert read_results("out.json")[1].ignored
    with Path("model/detector.onnx").open("ab") as file:
        file.write(b"\x32\x01x")  # a doc_string, in protobuf
    assert resume(*command) == 0


def test_resume_sees_new_code_and_not_a_new_install_of_the_same():
    shutil.copytree(PACKAGE, "stereolint")  # `python -m` looks here first
    command = "check", "in/00.jpg", "--json", "out.json", "--resume"
    counts = []
    for change in (None, Path.touch, lambda path: path.write_text(f"{path.read_text()}# new\n")):
        if change:
            change(Path("stereolint/core/boxes.py"))
        counts.append(recalled(start(*command).communicate()[0]))
    assert counts == [0, 1, 0]


def test_a_resumed_report_has_its_pictures_and_no_others(resume):
    def pictures():
        return {path.name.split("-")[0] for path in Path("report").glob("*/*.jpg")}

    assert resume("check", "in/01.jpg", "in/02.jpg", "in/03.jpg", "--report", "report") == 0
    (lost,) = Path("report").glob("*/01-heat-*")
    lost.rename(lost.with_name("mine.jpg"))
    assert resume("check", "in/01.jpg", "in/02.jpg", "--report", "report") == 1
    assert lost.exists()
    assert pictures() == {"01", "02", "mine.jpg"}
