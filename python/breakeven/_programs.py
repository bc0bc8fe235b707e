"""Finding and running the breakeven program."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

Outcome = subprocess.CompletedProcess[str]


def program() -> str:
    in_wheel = Path(__file__).parent / "programs/bin/breakeven"
    found = str(in_wheel) if in_wheel.exists() else shutil.which("breakeven")
    if not found:
        raise FileNotFoundError("the breakeven program is neither in this package nor on PATH")
    return found


def environment() -> dict[str, str]:
    """The program draws and times in the first python3 on PATH, which should be this one."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)])
    return {**os.environ, "PATH": path}


def main() -> None:
    """The `breakeven` command of the wheel."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(program(), ["breakeven", *sys.argv[1:]], environment())


def flags_of(options: Mapping[str, object]) -> list[str]:
    """True is a bare flag, a list repeats its flag, and a dict gives NAME=VALUE for each entry."""
    flags = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            value = [f"{key}={each}" for key, each in value.items()]
        for each in value if isinstance(value, (list, tuple)) else [value]:
            if each is not None and each is not False:
                flags.append(flag if each is True else f"{flag}={each}")
    return flags


def run(
    words: list[str], meanwhile: Callable[[], None] | None = None, pass_fds: tuple[int, ...] = ()
) -> Outcome:
    """Ctrl-C is passed on, so that the program keeps its finished sizes; the status is -SIGINT."""
    env = environment()
    if meanwhile:  # This process does the work then, which the program cannot tell from a hang.
        env["BREAKEVEN_HANG_SECONDS"] = "3600"
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        command = [program(), *words]
        with subprocess.Popen(
            command, stdout=out, stderr=err, env=env, pass_fds=pass_fds, start_new_session=True
        ) as process:
            try:
                if meanwhile:
                    meanwhile()
                status = process.wait()
            except KeyboardInterrupt:
                status = -signal.SIGINT
            finally:
                process.send_signal(signal.SIGINT)
        out.seek(0)
        err.seek(0)
        texts = [file.read().decode(errors="replace") for file in (out, err)]
    return Outcome(command, status, *texts)
