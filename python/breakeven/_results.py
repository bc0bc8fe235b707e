"""What a call returns: bringing it to the host, and comparing it with the other side's."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Arrays of other libraries are known by their methods, so that none has to be imported.
Foreign = Any
# With the name of the type that the values had, which NumPy may lack.
Output = tuple[NDArray[Any], str]

# By a part of the type's name. Any other type must be exact.
TOLERANCES = {"bfloat16": 0.1, "float16": 0.05, "float32": 1e-3, "complex64": 1e-3, "float": 1e-6}
TOLERANCES["complex"] = TOLERANCES["float"]


def leaves(value: Foreign) -> Iterator[Foreign]:
    if isinstance(value, Mapping):
        value = [value[key] for key in sorted(value, key=str)]
    elif dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, (tuple, list)) and not all(isinstance(part, Number) for part in value):
        for part in value:
            yield from leaves(part)
    elif value is not None and not (isinstance(value, (tuple, list)) and not value):
        yield value


def downloader(value: Foreign) -> Callable[[Foreign], Foreign] | None:
    """What waits for such a value and copies it to the host; None where it is there."""
    if hasattr(value, "block_until_ready"):  # JAX, which does not wait on the CPU either
        return lambda array: np.asarray(array.block_until_ready())
    if hasattr(value, "cpu"):  # PyTorch
        on_host = getattr(getattr(value, "device", None), "type", None) == "cpu"
        return None if on_host else lambda tensor: tensor.cpu()
    if hasattr(value, "copy_to_host"):  # Numba
        return lambda array: array.copy_to_host()
    marks = ("device", "queue", "__cuda_array_interface__")  # CuPy and PyOpenCL
    if hasattr(value, "get") and any(hasattr(value, mark) for mark in marks):
        return lambda array: array.get()
    return None


def on_host(result: Foreign) -> list[Foreign]:
    return [(downloader(leaf) or (lambda same: same))(leaf) for leaf in leaves(result)]


def outputs_of(result: Foreign) -> list[Output]:
    """Copies of its numbers and texts. Other objects have no values to compare."""
    outputs = []
    for leaf in on_host(result):
        type_name = str(getattr(leaf, "dtype", ""))
        if hasattr(leaf, "detach"):
            leaf = (leaf.float() if "bfloat16" in type_name else leaf).detach().numpy()
        values = np.array(np.asarray(leaf), np.float32 if "bfloat16" in type_name else None)
        if values.dtype != object:
            outputs.append((values, type_name or str(values.dtype)))
    return outputs


def difference(
    cpu: list[Output], other: list[Output], tolerance: float | None, least_tolerance: float
) -> str:
    """Empty where they agree. An infinite tolerance checks only rank and finiteness."""
    if len(cpu) != len(other):
        return f"it gives {len(other)} results, and the CPU {len(cpu)}"
    for index, ((right, right_type), (given, given_type)) in enumerate(zip(cpu, other)):
        name = f"result {index + 1}" if len(cpu) > 1 else "the result"
        if right.ndim != given.ndim or (tolerance != math.inf and right.shape != given.shape):
            return f"{name} has the shape {given.shape}, and the CPU's {right.shape}"
        is_number = right.dtype.kind in "biufc" and given.dtype.kind in "biufc"
        if tolerance == math.inf:
            if is_number and np.isfinite(right).all() and not np.isfinite(given).all():
                return f"{name} is not finite, and the CPU's is"
            continue
        types = right_type + given_type
        allowed = next((own for part, own in TOLERANCES.items() if part in types), 0)
        if "float32" in types or "float16" in types or "int8" in types:
            allowed = max(allowed, least_tolerance)
        allowed = allowed if tolerance is None else tolerance
        wrong = ~are_close(right, given, allowed) if is_number else np.asarray(right != given)
        if wrong.any():
            place = np.unravel_index(wrong.argmax(), wrong.shape)
            return (
                f"{name} is {given[place]!s} at {[int(axis) for axis in place]}, and the CPU's is "
                f"{right[place]!s}; {wrong.sum()} of {wrong.size} values are off by more than "
                f"--tolerance {allowed:g}"
            )
    return ""


def are_close(right: NDArray[Any], given: NDArray[Any], tolerance: float) -> NDArray[np.bool_]:
    if tolerance == 0 or np.array_equal(right, given):
        return np.asarray((right == given) | ((right != right) & (given != given)))
    # A sum that cancels keeps the rounding errors of its terms, so each value is also allowed the
    # error of a typical one. That is a median, which a few huge values do not move.
    sample = right.flat[:: right.size // 4096 | 1]
    sample = np.abs(sample[np.isfinite(sample) & (sample != 0)])
    typical = float(np.median(sample)) if sample.size else 0.0
    return np.asarray(np.isclose(given, right, tolerance, tolerance * typical, equal_nan=True))


class Restorer:
    """Keeps the arrays among some arguments, for a call that works in place."""

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        arrays = [
            leaf.detach().numpy() if hasattr(leaf, "detach") else leaf
            for leaf in leaves(arguments)
            if isinstance(leaf, np.ndarray)
            or (
                hasattr(leaf, "detach") and not downloader(leaf) and "bfloat" not in str(leaf.dtype)
            )
        ]
        self.pairs = [(array, array.copy()) for array in arrays if array.flags.writeable]
        self.bytes: int = sum(array.nbytes for array in arrays)

    def changed(self) -> list[NDArray[Any]]:
        return [now for now, kept in self.pairs if not are_close(kept, now, 0).all()]

    def restore(self) -> None:
        for now, kept in self.pairs:
            np.copyto(now, kept)
