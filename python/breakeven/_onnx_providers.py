"""The GPU providers of the user's ONNX Runtime, and what they really run on."""

import ctypes
import importlib
import pkgutil
import sys
from dataclasses import dataclass

from ._results import Foreign
from ._server import Unfit, describe

try:
    import onnxruntime
except ImportError as error:
    raise Unfit(
        f"{sys.executable} has no ONNX Runtime ({error}): pip install onnxruntime, or name another "
        "Python with --python"
    ) from error

ort: Foreign = onnxruntime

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
