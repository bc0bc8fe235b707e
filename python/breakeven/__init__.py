"""Does the GPU beat the CPU on this work, once every copy and wait is paid for?

`compare` and `time_model` measure, and `advise` estimates from a profile. Their other keywords are
the flags of the same commands, such as `quick=True` or `dim={"height": 224}`.
"""

import base64
import html
import json
import os
import re
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _programs
from ._functions import Functions
from ._server import Server

__all__ = ["Answer", "Error", "advise", "compare", "time_model"]

_Path = str | os.PathLike[str]
_Sizes = str | Sequence[int] | None


@dataclass(frozen=True, repr=False)
class Answer:
    """`json` is what the command's --json prints, and `plot` a PNG where matplotlib drew one."""

    json: dict[str, Any]
    text: str
    plot: bytes | None = None

    @property
    def verdict(self) -> str:
        """One of cpu, offload, depends, too_close and no_gpu."""
        return str(self.json["verdict"])

    @property
    def break_even(self) -> int | None:
        """The size, streams or batch from which the GPU wins; None for never."""
        found = {**(self.json.get("break_even") or {}), **self.json.get("answer", {})}
        return next((found[key] for key in ("n", "streams_from", "batch") if key in found), None)

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_html_(self) -> str:
        text = f"<pre>{html.escape(self.text)}</pre>"
        if not self.plot:
            return text
        picture = base64.b64encode(self.plot).decode()
        return f'{text}<img alt="Both times over the size" src="data:image/png;base64,{picture}">'


class Error(RuntimeError):
    """Bad input, or a side that failed. `answer` is for the sizes that were finished, if any."""

    def __init__(self, message: str, answer: Answer | None = None) -> None:
        super().__init__(message)
        self.answer = answer


def _check(outcome: _programs.Outcome, answer: Answer | None = None) -> None:
    if outcome.returncode == -signal.SIGINT:
        print(answer or "")
        raise KeyboardInterrupt
    if outcome.returncode != 0:
        told = re.findall("^(?:breakeven|Not run): (.*)", outcome.stderr, re.MULTILINE)
        raise Error("\n".join(told) or outcome.stderr, answer)


def _measure(
    command: str,
    last_words: list[str],
    options: dict[str, object],
    run: Callable[[list[str]], _programs.Outcome] = _programs.run,
) -> Answer:
    if isinstance(sizes := options["sizes"], Sequence) and not isinstance(sizes, str):
        options["sizes"] = ",".join(map(str, sizes))
    with tempfile.TemporaryDirectory(prefix="breakeven-") as scratch:
        options["output"] = options.get("output") or scratch
        outcome = run([command, "--json", *_programs.flags_of(options), "--", *last_words])
        answer = None
        if outcome.stdout:
            fields = json.loads(outcome.stdout)
            report = outcome.stderr.rpartition("Report: ")[2].strip()
            plot = Path(report).with_name("kernel.png")
            answer = Answer(fields, fields["text"], plot.read_bytes() if plot.exists() else None)
    _check(outcome, answer)
    assert answer
    return answer


def compare(
    cpu: Callable[..., object],
    gpu: Callable[..., object],
    make: Callable[[int], object],
    sizes: _Sizes = None,
    *,
    tolerance: float | None = None,
    name: str = "work",
    **options: object,
) -> Answer:
    """Times `cpu(*make(n))` against `gpu(*make(n))` in this process, over n.

    A result that is still on a device is brought to the host inside the timed call. `sizes` is
    "16..1M" or a list. `output` names a folder in which to keep the results and the report.
    """
    server = Server(Functions(cpu, gpu, make), tolerance)
    ours, theirs = socket.socketpair()

    def serve() -> None:
        theirs.close()
        while channels := socket.recv_fds(ours, 1, 1)[1]:
            server.serve(socket.socket(fileno=channels[0]))

    with ours, theirs:
        options.update(sizes=sizes, tolerance=tolerance, python=sys.executable)
        options["caller"] = shared = theirs.fileno()
        return _measure(
            "time-python", [name], options, lambda w: _programs.run(w, serve, (shared,))
        )


def time_model(
    model: _Path, sizes: _Sizes = None, *, llama_flags: Sequence[str] = (), **options: object
) -> Answer:
    """Times an ONNX model in this Python's ONNX Runtime, or a GGUF model in llama-bench."""
    if not os.fspath(model).lower().endswith(".gguf"):
        options.setdefault("python", sys.executable)
    return _measure("time-model", [os.fspath(model), *llama_flags], {**options, "sizes": sizes})


def advise(profile: _Path | None = None, **options: object) -> Answer:
    """Estimates for `rows`, `cols` and `batch`, or for a `workload`, from a run's profile."""
    words = ["advise", *_programs.flags_of({"profile": profile, **options})]
    fields, text = _programs.run([*words, "--json"]), _programs.run(words)
    _check(fields)
    _check(text)
    return Answer(json.loads(fields.stdout), text.stdout)
