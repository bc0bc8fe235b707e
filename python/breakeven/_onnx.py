"""An ONNX model in the user's ONNX Runtime as a source of times."""

import argparse
import ctypes
import importlib
import json
import os
import pkgutil
import re
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

from ._onnx_inputs import Inputs
from ._results import Foreign
from ._server import Source, Trial, Unfit, describe

try:
    ort: Foreign = importlib.import_module("onnxruntime")
except ImportError as error:
    raise Unfit(
        f"{sys.executable} has no ONNX Runtime ({error}): pip install onnxruntime, or name another "
        "Python with --python"
    ) from error

# In the order in which they are tried.
BUILT_IN_GPUS = ("cuda", "rocm", "migraphx", "webgpu", "openvino", "nvtensorrtrtx", "tensorrt")
# What makes a provider record a pass, and replay it in one submission.
GRAPH_OPTIONS = {"cuda": {"enable_cuda_graph": "1"}, "webgpu": {"enableGraphCapture": "1"}}


def short_name(provider: str) -> str:
    return provider.lower().removesuffix("executionprovider")


@dataclass
class Provider:
    name: str
    #: The OrtEpDevice of a plug-in.
    plug_in: Foreign = None

    def open(self, file: str, options: Foreign, own: dict[str, str]) -> Foreign:
        """A session on this provider, and never one that ONNX Runtime has moved to the CPU."""
        chosen = None
        if self.plug_in:
            options.add_provider_for_devices([self.plug_in], own)
        else:
            on_gpu = {"device_type": "GPU"} if short_name(self.name) == "openvino" else {}
            behind = ["CUDAExecutionProvider"] if short_name(self.name) == "tensorrt" else []
            chosen = [(self.name, own | on_gpu), *behind]
        session = ort.InferenceSession(file, options, providers=chosen, enable_fallback=False)
        session.disable_fallback()
        if self.name not in session.get_providers():
            raise RuntimeError("ONNX Runtime fell back to the CPU")
        return session

    def device(self) -> tuple[str, bool]:
        """Its name, and whether it is a GPU."""
        if short_name(self.name) == "webgpu":
            return vulkan_device()
        return self.name, not self.plug_in or self.plug_in.device.type.name != "CPU"


def vulkan_device() -> tuple[str, bool]:
    """The one that WebGPU prefers. Its provider does not say, and takes a software one too."""
    vulkan = ctypes.CDLL("libvulkan.so.1")
    instance, count = ctypes.c_void_p(), ctypes.c_uint32(16)
    devices = (ctypes.c_void_p * count.value)()
    create_info = (ctypes.c_uint32 * 16)(1)
    if vulkan.vkCreateInstance(create_info, None, ctypes.byref(instance)) != 0:
        raise RuntimeError("Vulkan does not start")
    vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), devices)
    found = []
    for device in devices[: count.value]:
        properties = (ctypes.c_uint32 * 512)()  # VkPhysicalDeviceProperties, with room to spare
        vulkan.vkGetPhysicalDeviceProperties(ctypes.c_void_p(device), properties)
        rank = {2: 3, 1: 2, 3: 1}.get(properties[4], 0)  # discrete, integrated, virtual
        found.append((rank, ctypes.string_at(ctypes.byref(properties, 20)).decode()))
    rank, name = max(found, key=lambda device: device[0])
    return name, rank > 0


def gpu_providers(asked: list[str], context: dict[str, str]) -> list[Provider]:
    found = {short_name(name): Provider(name) for name in ort.get_available_providers()}
    found = {name: found[name] for name in BUILT_IN_GPUS if name in found}
    for module in pkgutil.iter_modules():
        if not module.name.startswith("onnxruntime_ep_"):
            continue
        try:
            plug_in = importlib.import_module(module.name)
            ort.register_execution_provider_library(module.name, plug_in.get_library_path())
            devices = [d for d in ort.get_ep_devices() if d.ep_name in plug_in.get_ep_names()]
            devices = [device for device in devices if device.device.type.name != "NPU"]
            if not devices:
                raise RuntimeError("it finds no GPU")
            best = max(devices, key=lambda device: device.device.type.name == "GPU")
            found[short_name(best.ep_name)] = Provider(best.ep_name, best)
        except Exception as error:
            context[f"note:left_out:{module.name}"] = (
                f"{module.name} did not load: {describe(error)}"
            )
    for name in asked:
        if short_name(name) not in [*found, "cpu"]:
            has = ", ".join(["cpu", *found])
            raise Unfit(f"--provider {name}: the ONNX Runtime of {sys.executable} has {has}")
    return [found[name] for name in found if not asked or name in map(short_name, asked)]


def session_options(**settings: object) -> Foreign:
    options = ort.SessionOptions()
    options.log_severity_level = 4  # An error is raised too, and told once.
    for name, value in settings.items():
        setattr(options, name, value)
    return options


def estimate(flags: argparse.Namespace) -> str:
    """The verdict and the times of `breakeven advise`, which are its second paragraph."""
    command = [flags.program, "advise", f"--workload={flags.onnx}"]
    command += [f"--dim={dim}" for dim in flags.dim]
    try:  # Waiting any longer would count as a hang.
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=8)
    except subprocess.TimeoutExpired:
        return "For an estimate of a GPU, ask 'breakeven advise --workload'."
    if done.returncode != 0:
        return "No estimate from 'breakeven advise': " + done.stderr.rpartition("breakeven: ")[2]
    return "Estimated from this machine's profile: " + done.stdout.split("\n\n")[1]


class Model(Source):
    def __init__(self, flags: argparse.Namespace) -> None:
        # Loading is not measuring, so the sessions that only may be faster get a part of the time.
        spare_until = time.perf_counter() + 0.3 * flags.seconds
        self.file: str = flags.onnx
        self.settle_seconds = 0.012  # Above cpu_session's spin.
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
        if self.context["device_type"] != "gpu":
            self.context["note:estimate"] = estimate(flags)
        self.unprofiled = set(self.sessions)
        for threads in {1, min(4, flags.cores)} - {flags.cores}:
            if threads == 1 or time.perf_counter() < spare_until:
                self.cpu_sessions[threads] = self.cpu_session(threads)
        for provider in providers:
            self.open_graph(provider, time.perf_counter() < spare_until)
        self.paths = ["cpu_onnxruntime", *self.sessions]
        self.threads: dict[int, int] = {}
        self.graphs = 0

    def cpu_session(self, threads: int) -> Foreign:
        options = session_options(intra_op_num_threads=threads)
        # Its threads stay awake from call to call, but not for long while another pool is timed.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "10000")
        return ort.InferenceSession(self.file, options, providers=["CPUExecutionProvider"])

    def open_providers(self, flags: argparse.Namespace) -> list[Provider]:
        opened = []
        for provider in gpu_providers(flags.provider, self.context):
            prefix = os.path.join(flags.scratch, provider.name)
            options = session_options(enable_profiling=True, profile_file_prefix=prefix)
            try:
                described = provider.device()  # First, since it names a missing Vulkan loader.
                opened.append((provider, provider.open(self.file, options, {}), *described))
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
            result = trial.once()
        except Exception as error:
            if path in self.unprofiled:
                raise
            raise Unfit(f"ONNX Runtime refuses the inputs: {describe(error)}") from error
        if path in self.unprofiled:
            self.unprofiled.remove(path)
            self.read_profile(path)
        return trial, result

    def start_on_cpu(self, arguments: tuple[Any, ...]) -> tuple[Trial, object]:
        """With the fastest thread count. A size between two others tries only their counts."""
        work = sum(values.size for values in arguments[1].values())
        below = [self.threads[other] for other in sorted(self.threads) if other <= work]
        above = [self.threads[other] for other in sorted(self.threads) if other >= work]
        # A quarter of the threads may still be faster on more work, and a sixteenth will not be.
        counts = [t for t in self.cpu_sessions if not below or 4 * t >= below[-1]]
        trials = []
        for threads in sorted({below[-1], above[0]} if below and above else counts):
            trial = Trial(self.cpu_sessions[threads].run, arguments, {"cpu_threads": threads})
            trial.once()
            result = trial.once()
            trial.warm_up(0.02)
            trials.append(trial)
        best = min(trials, key=lambda trial: trial.call_seconds)
        self.threads[work] = int(best.counters["cpu_threads"])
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
        buffers = [allocate(list(each.shape), each.dtype.type, device) for each in examples]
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
