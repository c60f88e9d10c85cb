"""Run `capture openxr` in Windows's own Python under Wine, with the test app on each graphics API.

    xvfb-run -a python benchmarks/openxr_wine.py PYTHON.EXE [API...]

PYTHON.EXE needs stereolint's dependencies. It also needs Debian's Wine, MinGW, and OpenXR and Vulkan headers.

Wine calls every process elevated, even after its token is lowered, so the first row shows the refusal. For the others
the app's token is lowered as usual, and only the test of whether that worked is skipped. The app then opens our library
itself, since an elevated OpenXR loader would not.
"""

import json
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]

import cards  # noqa: E402

from stereolint.capture import OpenXR  # noqa: E402
from stereolint.core.errors import StereolintError  # noqa: E402

LIBRARIES = {
    "D3D11": ["-ld3d11", "-ldxgi"],
    "D3D12": ["-ld3d12", "-ldxgi"],
    "OPENGL": ["-lopengl32", "-lgdi32"],
    "VULKAN": [],
}


def build(api: str, folder: Path) -> Path:
    program = folder / f"{api}.exe"
    compiler = ["x86_64-w64-mingw32-gcc", f"-I{folder}"]
    subprocess.run([*compiler, cards.SOURCE, f"-DAPI_{api}", "-o", program, *LIBRARIES[api]], check=True)
    return program


def on_linux(python: str, apis: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for headers in ("openxr", "vulkan", "vk_video"):
            Path(scratch, headers).symlink_to(Path("/usr/include", headers))
        programs = [build(api, Path(scratch)) for api in apis or LIBRARIES]
        # Windows's Python starts under Wine only if its standard streams are pipes.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(["wine", python, __file__, *programs], text=True, errors="replace", **pipes) as run:
            for line in run.stdout:
                print(line, end="", flush=True)
        sys.exit(run.returncode)


def outcome(test, *arguments) -> str:
    try:
        return test(*arguments) or "right"
    except (AssertionError, StereolintError) as error:
        return " ".join(str(error).split())[:400] or "wrong"


def refusal(command: list[str]) -> str:
    with OpenXR(command).start(cards.SETUP):
        return "the app was started"


def swapchains(command: list[str]) -> str:
    with OpenXR(command).start(cards.SETUP) as app:
        quad = outcome(cards.assert_quad_is_in_the_left_eye_alone, app)
        app.pass_through(cards.pressing("right", "squeeze"))
        first = app.look(cards.STEP)
        kinds = [outcome(cards.assert_kind_is_read, app, kind, first) for kind in range(cards.KINDS)]
        wrong = [f"; kind {kind}: {said}" for kind, said in enumerate(kinds) if said != "right"]
        return f"quad {quad}; in a second session, {kinds.count('right')} of {len(kinds)} kinds right" + "".join(wrong)


def whole_command(command: list[str]) -> str:
    from stereolint.cli import main

    with tempfile.TemporaryDirectory(prefix="Zoë ") as folder:
        results = Path(folder, "results.json")
        options = [
            "-o",
            folder,
            "--frames",
            "5",
            "--eye-width",
            "256",
            "--no-buttons",
            "--sparse",
            "--json",
            str(results),
        ]
        try:
            main(["capture", "openxr", *options, "--timeout", "300", "--", "cmd", "/c", *command])
        except SystemExit as end:
            verdicts = [each["verdict"] for each in json.loads(results.read_bytes())["results"]]
            return f"exit status {end.code}, verdicts {' '.join(verdicts)}"
    return "no exit status"


def on_windows(programs: list[str]) -> None:
    from stereolint.capture.openxr.system import LIBRARY_NAME
    from stereolint.capture.openxr.system.windows import security

    library = str(files("stereolint.capture.openxr.bridge") / LIBRARY_NAME)
    commands = {Path(program).stem: [str(Path(program).resolve()), library] for program in programs}
    first = next(iter(commands.values()))
    print(f"| Elevated | {outcome(refusal, first)} |", flush=True)
    security.is_elevated = lambda process=security.CURRENT_PROCESS: process == security.CURRENT_PROCESS
    for api, command in commands.items():
        print(f"| {api} | {outcome(swapchains, command)} |", flush=True)
    print(f"| The command, with --check | {outcome(whole_command, first)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    on_windows(sys.argv[1:]) if sys.platform == "win32" else on_linux(sys.argv[1], sys.argv[2:])
