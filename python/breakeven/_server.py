"""Checks and times one case at a time, as bench/supervise/worker.cpp asks."""

import json
import math
import os
import re
import resource
import socket
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, Protocol

from ._results import Output, Restorer, difference, outputs_of


class Unfit(Exception):
    """The work cannot run as it was asked for, which is no fault of its own."""


class WrongResult(Exception):
    """It does not agree with the CPU's."""


@dataclass
class Trial:
    """A call that returns when its result is in host memory."""

    call: Callable[..., Any]
    arguments: tuple[Any, ...]
    counters: dict[str, float] = field(default_factory=dict)
    restore: Callable[[], None] | None = None
    call_seconds: float = math.inf

    def once(self) -> object:
        start = time.perf_counter()
        result = self.call(*self.arguments)
        self.call_seconds = time.perf_counter() - start
        self.counters.setdefault("first_call_us", self.call_seconds * 1e6)
        return result

    def time(self, calls: int) -> float:
        """The seconds of each of so many calls."""
        call, arguments = self.call, self.arguments
        batches, calls = (calls, 1) if self.restore else (1, calls)
        seconds = 0.0
        for _ in range(batches):
            start = time.perf_counter()
            for _call in repeat(None, calls):
                call(*arguments)
            seconds += time.perf_counter() - start
            if self.restore:
                self.restore()
        return max(seconds / batches / calls, 1e-9)

    def warm_up(self, seconds: float) -> None:
        """Sets `call_seconds` to the fastest of the batches that fill this time."""
        if self.call_seconds > 0.03:  # The call before it has been warm-up enough.
            return
        end = time.perf_counter() + seconds
        calls, self.call_seconds = 1, math.inf
        while self.call_seconds == math.inf or time.perf_counter() < end:
            self.call_seconds = min(self.call_seconds, self.time(calls))
            calls *= 2 if calls * self.call_seconds < seconds / 8 and not self.restore else 1


class Source(Protocol):
    #: The CPU's comes first.
    paths: list[str]
    #: For the results' context; it may grow with any call.
    context: dict[str, str]
    #: The relative error of arithmetic that the results' types do not show.
    least_tolerance: float = 0.0
    #: How long other threads may go on spinning after their last call.
    settle_seconds: float = 0.004

    def make(self, n: int) -> tuple[Any, ...]: ...

    def start(self, path: str, arguments: tuple[Any, ...]) -> tuple[Trial, object]:
        """Makes the first call, and gives its result too."""


@dataclass
class Problem:
    arguments: tuple[Any, ...]
    restorer: Restorer
    reference: list[Output] = field(default_factory=list)
    repeatable: bool = True
    trials: dict[str, Trial] = field(default_factory=dict)


def describe(error: BaseException) -> str:
    """An exception on one line, with the user's line that raised it."""
    # ONNX Runtime puts its error's number and its C++ function before the cause.
    cause = re.sub(
        r"\[ONNXRuntimeError\] : \d+ : \w+ :|\S+\.(cc|h):\d+ .*?\)( const)?", "", str(error)
    )
    text = " ".join(f"{type(error).__name__}: {cause}".split())[:400]
    for frame in reversed(traceback.extract_tb(error.__traceback__)[1:]):
        foreign = (os.path.dirname(__file__), os.path.dirname(os.__file__), "<frozen")
        if not frame.filename.startswith(foreign) and "-packages/" not in frame.filename:
            return f"{text} ({os.path.basename(frame.filename)}, line {frame.lineno})"
    return text


def send(channel: socket.socket, message: dict[str, Any]) -> None:
    text = json.dumps(message, ensure_ascii=False).encode(errors="replace")
    channel.sendall(b"%d\n%s" % (len(text), text), socket.MSG_NOSIGNAL)


class Server:
    def __init__(self, source: Source, tolerance: float | None) -> None:
        self.source = source
        self.tolerance = tolerance
        self.problems: dict[int, Problem] = {}
        self.first_calls: dict[tuple[str, int], float] = {}
        self.memory_bytes = 0
        self.largest = 0
        self.largest_bytes = 0
        self.starting_peak = 0
        self.last_threads: object = None

    def serve(self, channel: socket.socket) -> None:
        """Returns when the other side has gone."""
        reply: dict[str, Any] = {"user_paths": self.source.paths}
        told: dict[str, str] = {}
        with suppress(ConnectionError), channel, channel.makefile("rb") as requests:
            while True:
                reply["context"] = dict(self.source.context.items() - told.items())
                told.update(reply["context"])
                send(channel, reply)
                if not (length := requests.readline()):
                    return
                reply = self.answer(json.loads(requests.read(int(length))))

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if request["do"] == "release":
            return {}
        self.memory_bytes = request.get("memory_bytes", self.memory_bytes)
        try:
            trial = self.trial(request["path"], request["n"])
            if request["do"] == "prepare":
                return {"call_seconds": trial.call_seconds}
            return self.repeat(trial, request["path"], request["seconds"])
        except Unfit as error:
            return {"refused": str(error)}
        except WrongResult as error:
            if not (path := request["path"]).endswith("_graph"):
                return {"error": str(error)}
            # Its provider is also timed without a graph, so only this path leaves the race.
            self.source.context[f"note:left_out:{path}"] = f"{path}, which is wrong: {error}."
            return {"refused": str(error)}
        except (Exception, SystemExit) as error:
            text = describe(error)
            is_full = "MemoryError" in text or "RESOURCE_EXHAUSTED" in text
            return {"refused" if is_full else "error": text}

    def problem(self, n: int) -> Problem:
        if n in self.problems:
            return self.problems[n]
        # A doubling may take eight times the memory, for work in three dimensions.
        if n > self.largest > 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
            self.starting_peak = self.starting_peak or peak
            used = max(4 * self.largest_bytes, peak - self.starting_peak)
            if 8 * used > self.memory_bytes:
                raise Unfit("they may not fit this machine's memory.")
        if sum(held.restorer.bytes for held in self.problems.values()) > self.memory_bytes / 16:
            self.problems.clear()
        arguments = self.source.make(n)
        self.problems[n] = problem = Problem(arguments, Restorer(arguments))
        if n > self.largest:
            self.largest, self.largest_bytes = n, problem.restorer.bytes
        return problem

    def trial(self, path: str, n: int) -> Trial:
        problem = self.problem(n)
        if path in problem.trials:
            return problem.trials[path]
        is_cpu = path == self.source.paths[0]
        if not is_cpu:
            self.trial(self.source.paths[0], n)
        trial, result = self.source.start(path, problem.arguments)
        outputs = self.outputs(problem, trial, result)
        # The second call's result is checked too, since it may come from a replay or a cache.
        again = self.outputs(problem, trial, trial.once())
        if is_cpu:
            problem.reference = outputs
            problem.repeatable = not difference(outputs, again, None, 0)
        else:
            self.check(problem, outputs)
            self.check(problem, again)
        first_us = trial.counters["first_call_us"]
        trial.counters["first_call_us"] = self.first_calls.setdefault((path, n), first_us)
        trial.warm_up(0.002)
        problem.trials[path] = trial
        self.last_threads = (path, trial.counters.get("cpu_threads"))
        return trial

    def outputs(self, problem: Problem, trial: Trial, result: object) -> list[Output]:
        """Copies of what a call returned, or else of the arguments that it changed."""
        changed = problem.restorer.changed()
        outputs = outputs_of(changed if result is None else result)
        if changed:
            trial.restore = problem.restorer.restore
            trial.restore()
        return outputs

    def check(self, problem: Problem, outputs: list[Output]) -> None:
        context = self.source.context
        if not problem.reference and not outputs:
            context["note:left_out:check"] = "The two sides give no values to compare."
        if not problem.repeatable:
            context["note:left_out:check"] = (
                "Two runs on the CPU differ, so only the results' rank and finiteness were checked."
            )
        tolerance = self.tolerance if problem.repeatable else math.inf
        if wrong := difference(problem.reference, outputs, tolerance, self.source.least_tolerance):
            raise WrongResult(wrong)

    def repeat(self, trial: Trial, path: str, seconds: float) -> dict[str, Any]:
        # Another case has cooled the caches, and may have run on another pool of threads.
        threads = (path, trial.counters.get("cpu_threads"))
        trial.warm_up(0.001 if threads == self.last_threads else self.source.settle_seconds)
        self.last_threads = threads
        calls = math.ceil(seconds / trial.call_seconds)
        if trial.restore:
            start = time.perf_counter()
            trial.time(1)
            calls = math.ceil(seconds / (time.perf_counter() - start))
        cpu_start = time.process_time()
        real_us = trial.time(calls) * 1e6
        cpu_us = (time.process_time() - cpu_start) / calls * 1e6
        trial.call_seconds = min(trial.call_seconds, real_us / 1e6)
        return {"calls": calls, "real_us": real_us, "cpu_us": cpu_us, "counters": trial.counters}
