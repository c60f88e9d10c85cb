"""A job whose inputs tell it how to behave. Run as a script, it is a command with `check`'s batch options."""

import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import typer

from stereolint.cli.app import as_command
from stereolint.cli.options import Inputs, Outputs, Workers
from stereolint.cli.running import run_batch
from stereolint.core import progress
from stereolint.core.comfort import Adjusted
from stereolint.core.errors import InputError
from stereolint.core.files import atomic
from stereolint.core.result import Finding, Result
from stereolint.weights import weights_in


@dataclass(frozen=True)
class Obedient:
    """Does what the file says, and notes each call in the folder `calls`."""

    setting: str = ""

    def __call__(self, source):
        order = source.readable_paths()[0].read_text()
        Path("calls").mkdir(exist_ok=True)
        Path("calls", f"{source.paths[0].stem[:20]}.{os.getpid()}.{time.monotonic_ns()}").touch()
        match order.split():
            case ["crash"]:
                os._exit(9)
            case ["hang"]:
                time.sleep(600)
            case ["write", name, *then]:
                with atomic(name) as scratch:
                    scratch.write_text("half")
                    if then:
                        os._exit(9) if then == ["and", "crash"] else time.sleep(600)
                return Result(source.name, "ok", adjusted=Adjusted(1.0, outputs=[name]))
            case ["kill", "parent"]:
                os.kill(os.getppid(), 9)
            case ["wait", "for", gate]:
                while not Path(gate).exists():
                    time.sleep(0.01)
            case ["frames", count]:
                for frame in range(int(count)):
                    progress.advance(frame + 1, int(count))
                    time.sleep(0.1)
            case ["compile", "for", seconds, *then]:
                with progress.compiling():
                    time.sleep(float(seconds))
                if then:
                    time.sleep(600)
            case ["until", "alone"]:
                shares = []
                while shares[-1:] != [4]:
                    progress.advance(1)
                    shares += [progress.core_share] * (progress.core_share not in shares[-1:])
                    if progress.core_share == 2:
                        Path("gate").touch()
                order = str(shares)
            case ["refuse"]:
                raise InputError("the file is cut short")
            case ["bug"]:
                raise ZeroDivisionError("a slip of ours")
            case ["chatter"]:
                os.write(1, b"a library's noise on standard output\n")
            case ["fault"]:
                boxes = {"left": (1, 2, 3, 4), "right": (11, 2, 3, 4)}
                return Result(source.name, "fault", 0.9, [Finding("object_omission", 0.9, boxes, "Gone.")])
        return Result(source.name, "ok", 0.1, unknown={"order": order, "setting": self.setting})


def make_inputs(*orders: str) -> list[str]:
    Path("in").mkdir(exist_ok=True)
    names = [str(Path("in", f"{index:03}.png")) for index in range(len(orders))]
    for name, order in zip(names, orders, strict=True):
        Path(name).write_text(order)
    return names


def calls() -> list[str]:
    """The stem of each input that a worker began, once for each time."""
    return sorted(path.name.split(".")[0] for path in Path("calls").glob("*"))


def wait_until(condition) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def local_cluster(workers: int, folder: Path, **scheduler):
    """A real Dask cluster of one-thread workers, on free ports of this machine's loopback."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=folder,
        scheduler_kwargs={"dashboard": False} | scheduler,
    )


def command(inputs: Inputs, outputs: Outputs, workers: Workers, setting: str = "", model: str = "") -> int:
    return run_batch(Obedient(setting), inputs, outputs, workers, also_read=weights_in(Path(model)) if model else [])


def main(args=None) -> None:
    app = typer.Typer()
    app.command()(as_command(command))
    app(args)


def run(*args: str) -> int:
    try:
        main(args)
    except SystemExit as stop:
        return stop.code


LAUNCH = [
    sys.executable,
    "-c",
    f"import sys; sys.path.append({str(Path(__file__).parents[1])!r}); from stand_ins.jobs import main; main()",
]
