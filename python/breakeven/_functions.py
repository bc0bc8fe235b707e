"""Two Python functions as a source of times."""

import os
import sys
import time
import types
from collections.abc import Callable
from typing import Any

from ._results import Foreign, downloader, leaves, on_host, outputs_of
from ._server import Source, Trial, Unfit

Function = Callable[..., Any]


def gpus_in_use() -> list[tuple[str, Callable[[], object]]]:
    """Each one's name and what waits for it, from the libraries that the user has started."""
    found: list[tuple[str, Callable[[], object]]] = []
    for kind in ("cuda", "xpu"):
        backend = getattr(sys.modules.get("torch"), kind, None)
        if hasattr(backend, "is_initialized") and backend and backend.is_initialized():
            found.append((backend.get_device_name(), backend.synchronize))
    cuda = getattr(sys.modules.get("cupy"), "cuda", None)
    if cuda and hasattr(cuda, "is_available") and cuda.is_available():
        name = cuda.runtime.getDeviceProperties(cuda.runtime.getDevice())["name"]
        found.append((name.decode(), cuda.runtime.deviceSynchronize))
    return found


def finisher(result: Foreign) -> Callable[[Foreign], Foreign] | None:
    """What a call with such a result still needs until its work is done and on the host."""
    if download := downloader(result):
        return download
    parts = list(leaves(result))
    if any(map(downloader, parts)):
        return on_host
    # A copy into pinned memory may still be under way, and a call that gives no values may be too.
    pinned = any(hasattr(part, "is_pinned") and part.is_pinned() for part in parts)
    if (pinned or not outputs_of(result)) and (gpus := gpus_in_use()):
        return lambda same: (gpus[0][1](), same)[1]
    return None


class Functions(Source):
    def __init__(self, cpu: Function, gpu: Function, make: Function) -> None:
        self.paths = ["cpu_python", "gpu_python"]
        self.functions = dict(zip(self.paths, (cpu, gpu)))
        self.make_arguments = make
        self.context = {"device": "", "device_type": "gpu", "note:runtime": "gpu()"}

    @classmethod
    def of_file(cls, file: str) -> "Functions":
        module = types.ModuleType("breakeven_work")
        module.__file__ = os.path.abspath(file)
        sys.modules[module.__name__] = module
        sys.path[0], sys.argv = os.path.dirname(module.__file__), [file]
        with open(file, "rb") as source:
            exec(compile(source.read(), module.__file__, "exec"), vars(module))
        for name in ("make", "cpu", "gpu"):
            if not callable(getattr(module, name, None)):
                raise Unfit(f"{file} has no function {name}; it needs make(n), cpu and gpu")
        return cls(module.cpu, module.gpu, module.make)

    def make(self, n: int) -> tuple[Any, ...]:
        made = self.make_arguments(n)
        return tuple(made) if isinstance(made, (tuple, list)) else () if made is None else (made,)

    def start(self, path: str, arguments: tuple[Any, ...]) -> tuple[Trial, object]:
        function = self.functions[path]
        trial = Trial(function, arguments)
        result = trial.once()
        is_gpu = path != self.paths[0]
        finish = finisher(result) if is_gpu or result is not None else None
        if finish:
            start = time.perf_counter()
            finish(result)
            trial.counters["first_call_us"] += (time.perf_counter() - start) * 1e6
            trial.call = lambda *given: finish(function(*given))
        if is_gpu:
            self.name_device(next(leaves(result), None))
        return trial, result

    def name_device(self, result: Foreign) -> None:
        library = type(result).__module__.split(".")[0]
        device = getattr(result, "device", None)
        names = [name for name, _wait in gpus_in_use()]
        if library.startswith("jax") and getattr(device, "platform", "cpu") != "cpu":
            names.insert(0, getattr(device, "device_kind", ""))
        if names:
            self.context["device"] = names[0]
            # PyTorch's convolutions and JAX's products take TF32 unless they are told not to.
            self.least_tolerance = 0.02 if {"torch", "jax"} & sys.modules.keys() else 0
        elif "cpu" in (getattr(device, "platform", ""), getattr(device, "type", "")):
            self.context["device_type"] = "cpu"
        elif not downloader(result):
            self.context["note:assumed:device"] = (
                "gpu() uses a GPU and waits for it; no PyTorch, CuPy or JAX device was seen."
            )
