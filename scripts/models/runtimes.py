"""Exporting the models, and timing them in ONNX Runtime on the CPU and in PyTorch on the GPU."""

import json
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import onnxruntime  # type: ignore[import-not-found, import-untyped, unused-ignore]
import torch  # type: ignore[import-not-found]

from models.networks import TUNED_ON, build


def export(folder: Path, name: str) -> None:
    torch.set_num_threads(1)
    network, x = build(name)
    # The newer exporter goes through an LSTM's steps one by one, which takes minutes.
    torch.onnx.export(network, (x,), folder / f"{name}.onnx", dynamo="lstm" not in name)


def export_all(folder: Path, names: list[str], jobs: int) -> None:
    folder.mkdir()
    with multiprocessing.get_context("fork").Pool(jobs) as pool:
        pool.map(partial(export, folder), names[::-1], chunksize=1)


def median_us(call: Callable[[], Any]) -> float:
    for _ in range(3):
        call()
    times: list[float] = []
    end = time.perf_counter() + 0.15
    while len(times) < 5 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return round(1e6 * statistics.median(times), 1)


def on_cpu(file: Path, x: torch.Tensor) -> dict[str, Any]:
    times = {}
    cores = len(os.sched_getaffinity(0))
    for threads in sorted({1, min(4, cores), min(8, cores), cores}):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
        feed = {session.get_inputs()[0].name: x.numpy()}
        times[threads] = median_us(partial(session.run, None, feed))
        del session  # Its threads would go on spinning.
    return {"one_thread_us": times[1], "best_threads_us": min(times.values()), "threads": times}


def on_gpu(network: torch.nn.Module, x: torch.Tensor) -> dict[str, float]:
    """In float32, from host memory to host memory."""
    network = network.cuda()
    eager_us = median_us(lambda: network(x.cuda()).cpu())
    source, on_device, result = x.pin_memory(), x.cuda(), network(x.cuda()).cpu().pin_memory()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        on_device.copy_(source, non_blocking=True)
        result.copy_(network(on_device), non_blocking=True)

    def replay() -> None:
        source.copy_(x)
        graph.replay()
        torch.cuda.synchronize()

    return {"pytorch_us": eager_us, "cuda_graph_us": median_us(replay)}


def measure_all(folder: Path, names: list[str]) -> None:
    """Adds those that times.json lacks, so an interrupted run goes on."""
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    torch.backends.cudnn.allow_tf32 = False
    file = folder / "times.json"
    rows = json.loads(file.read_text()) if file.exists() else {}
    for name in names:
        if name in rows:
            continue
        network, x = build(name)
        times = on_cpu(folder / f"{name}.onnx", x) | on_gpu(network, x)
        rows[name] = {"tuned_on": name in TUNED_ON} | times
        print(name, json.dumps(rows[name]), flush=True)
        file.with_suffix(".part").write_text(json.dumps(rows, indent=1))
        file.with_suffix(".part").replace(file)
