"""An ONNX model in the user's ONNX Runtime as a source of times."""

import argparse
import json
import os
import re
import time
from collections import Counter
from typing import Any

import numpy as np

from ._onnx_inputs import Inputs
from ._onnx_providers import GRAPH_OPTIONS, Provider, gpu_providers, ort, short_name
from ._results import Foreign
from ._server import Trial, Unfit, describe


def session_options(**settings: object) -> Foreign:
    options = ort.SessionOptions()
    options.log_severity_level = 4  # An error is raised too, and told once.
    for name, value in settings.items():
        setattr(options, name, value)
    return options


class Model:
    def __init__(self, flags: argparse.Namespace) -> None:
        # Loading is not measuring, so the sessions that only may be faster get a part of the time.
        spare_until = time.perf_counter() + 0.3 * flags.seconds
        self.file: str = flags.onnx
        self.least_tolerance = 0.0
        self.cpu_sessions = {flags.cores: self.cpu_session(flags.cores)}
        self.inputs = Inputs(self.cpu_sessions[flags.cores].get_inputs(), flags)
        self.context = {"device": "", "device_type": "none", **self.inputs.context}
        self.context["onnxruntime"] = ort.__version__
        self.context["note:next_step"] = (
            "To time a GPU, ONNX Runtime needs a provider for it: pip install "
            "onnxruntime-ep-webgpu (any GPU with a Vulkan driver), or onnxruntime-gpu (NVIDIA)."
        )
        self.sessions: dict[str, Foreign] = {}
        providers = self.open_providers(flags)
        self.unprofiled = set(self.sessions)
        for threads in {1, min(4, flags.cores)} - {flags.cores}:
            if threads == 1 or time.perf_counter() < spare_until:
                self.cpu_sessions[threads] = self.cpu_session(threads)
        for provider in providers:
            self.open_graph(provider, time.perf_counter() < spare_until)
        self.paths = ["cpu_onnxruntime", *self.sessions]
        self.least_threads: dict[int, int] = {}
        self.graphs = 0

    def cpu_session(self, threads: int) -> Foreign:
        options = session_options(intra_op_num_threads=threads)
        # Its threads stay awake from call to call, but do not spin while another path is timed.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "2000")
        return ort.InferenceSession(self.file, options, providers=["CPUExecutionProvider"])

    def open_providers(self, flags: argparse.Namespace) -> list[Provider]:
        opened = []
        for provider in gpu_providers(flags.provider, self.context):
            prefix = os.path.join(flags.scratch, provider.name)
            options = session_options(enable_profiling=True, profile_file_prefix=prefix)
            try:
                opened.append((provider, provider.open(self.file, options, {}), *provider.device()))
            except Exception as error:
                sentence = f"{provider.name} did not load: {describe(error)}"
                if flags.provider:
                    raise Unfit(sentence) from error
                self.context[f"note:left_out:{provider.name}"] = sentence
        # A software device is timed only where it cannot be taken for the GPU beside it.
        opened = [entry for entry in opened if entry[3]] or opened
        for provider, session, device, is_gpu in opened:
            self.sessions[f"ort_{short_name(provider.name)}"] = session
            self.context.update(device=device, device_type="gpu" if is_gpu else "cpu")
            self.context["note:runtime"] = provider.name.removesuffix("ExecutionProvider")
            self.context.pop("note:next_step", None)
        return [entry[0] for entry in opened]

    def open_graph(self, provider: Provider, has_time: bool) -> None:
        name = short_name(provider.name)
        if name not in GRAPH_OPTIONS:
            return
        key, lacks = f"note:left_out:ort_{name}_graph", f"ort_{name}_graph, a replayed graph"
        if not has_time:
            self.context[key] = f"{lacks}: the model takes too long to load once more."
            return
        try:
            options = session_options(enable_mem_pattern=False)
            session = provider.open(self.file, options, GRAPH_OPTIONS[name])
            self.sessions[f"ort_{name}_graph"] = session
        except Exception:
            self.context[key] = f"{lacks}: the provider cannot capture this model."

    def make(self, n: int) -> tuple[Any, ...]:
        return None, self.inputs.make(n)

    def start(self, path: str, arguments: tuple[Any, ...]) -> tuple[Trial, object]:
        # A model has sizes that it does not take, and a device those that it cannot hold.
        try:
            if path not in self.sessions:
                return self.start_on_cpu(arguments)
            if path.endswith("_graph"):
                trial = self.graph_trial(path, arguments[1])
            else:
                trial = Trial(self.sessions[path].run, arguments)
            result = trial.first()
        except Exception as error:
            if path in self.unprofiled:
                raise
            raise Unfit(f"ONNX Runtime refuses the inputs: {describe(error)}") from error
        if path in self.unprofiled:
            self.unprofiled.remove(path)
            self.read_profile(path)
        return trial, result

    def start_on_cpu(self, arguments: tuple[Any, ...]) -> tuple[Trial, object]:
        """With the fastest thread count. One that falls far behind is not tried on more work."""
        work = sum(values.size for values in arguments[1].values())
        least = max([t for w, t in self.least_threads.items() if w <= work], default=1)
        trials = {}
        for threads in sorted(t for t in self.cpu_sessions if t >= least):
            trial = Trial(self.cpu_sessions[threads].run, arguments, {"cpu_threads": threads})
            result = trial.first()
            trial.warm_up(0.01)
            trials[threads] = trial
        best = min(trials.values(), key=lambda trial: trial.call_seconds)
        limit = 2 * best.call_seconds + 1e-3
        self.least_threads[work] = min(t for t in trials if trials[t].call_seconds < limit)
        return best, result

    def graph_trial(self, path: str, feed: dict[str, Any]) -> Trial:
        """A replay reads and writes fixed buffers on the device, so each call copies both ways."""
        device = path.split("_")[1]
        session = self.sessions[path]
        owned = session.create_ortvalue_from_shape_and_type if device == "webgpu" else None
        allocate = owned or ort.OrtValue.ortvalue_from_shape_and_type
        binding, options = session.io_binding(), ort.RunOptions()
        self.graphs += 1
        options.add_run_config_entry("gpu_graph_id", str(self.graphs))
        uploads = []
        for name, values in feed.items():
            uploads.append((allocate(list(values.shape), values.dtype.type, device), values))
            binding.bind_ortvalue_input(name, uploads[-1][0])
        examples = self.cpu_sessions[max(self.cpu_sessions)].run(None, feed)
        buffers = [allocate(list(np.shape(each)), each.dtype.type, device) for each in examples]
        for output, buffer in zip(session.get_outputs(), buffers):
            binding.bind_ortvalue_output(output.name, buffer)

        def replay(_kept_alive: object) -> object:
            for buffer, values in uploads:
                buffer.update_inplace(values)
            session.run_with_iobinding(binding, options)
            return binding.copy_outputs_to_cpu()

        return Trial(replay, (buffers,))

    def read_profile(self, path: str) -> None:
        """Ends the profiling, which has seen the first call alone."""
        with open(self.sessions[path].end_profiling(), errors="replace") as file:
            events = json.load(file)
        nodes = {e["name"]: e["args"] for e in events if "provider" in e.get("args", {})}
        work = [node for node in nodes.values() if not node["op_name"].startswith("Memcpy")]
        on_cpu = Counter(n["op_name"] for n in work if n["provider"] == "CPUExecutionProvider")
        if on_cpu.total() == len(work):
            self.sessions.pop(f"{path}_graph", None)
            self.context[f"note:left_out:{path}"] = f"{path}, which runs none of the model's nodes."
            raise Unfit("the provider runs none of the model's nodes")
        if on_cpu:
            kinds = ", ".join(f"{count} {kind}" for kind, count in on_cpu.most_common(5))
            self.context[f"note:assumed:{path}"] = (
                f"{path} leaves {on_cpu.total()} of {len(work)} nodes to the CPU: "
                f"{kinds}{' and others' if len(on_cpu) > 5 else ''}."
            )
        # An int8 value that rounds the other way moves by a whole step, and NVIDIA takes TF32.
        arithmetic = {"uantize|Integer|QLinear|NBits": 0.5, "float16": 0.1, "CUDA|Tensor[Rr]": 0.02}
        seen = str([(n["op_name"], n["provider"], n.get("input_type_shape")) for n in work])
        tolerances = [own for mark, own in arithmetic.items() if re.search(mark, seen)]
        self.least_tolerance = max([self.least_tolerance, *tolerances])
