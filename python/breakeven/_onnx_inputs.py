"""The open sizes of an ONNX model's inputs, and seeded values that a model accepts."""

import argparse
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._results import Foreign
from ._server import Unfit

BATCH = re.compile(r"batch|^(n|b|bs|unk__\d+|.*:0)$", re.IGNORECASE)


def element_type(declared: Foreign) -> np.dtype[Any]:
    name = re.sub(r"^tensor\((.*)\)$", r"\1", declared.type)
    if not re.fullmatch(r"float(16)?|double|bool|u?int(8|16|32|64)", name):
        raise Unfit(f"the input '{declared.name}' is a {declared.type}, which cannot be made up")
    return np.dtype("float32" if name == "float" else name)


def read_data(data: Path, dtype: np.dtype[Any]) -> NDArray[Any]:
    # The program has read a text file, and hands its numbers over as ".doubles".
    suffix = data.suffix.lower()
    stored = np.dtype(np.float64) if suffix == ".doubles" else dtype
    values = np.load(data) if suffix == ".npy" else np.frombuffer(data.read_bytes(), stored)
    with np.errstate(invalid="ignore"):
        cast: NDArray[Any] = values.astype(dtype)
    if values.size == 0 or (dtype.kind != "f" and not np.array_equal(cast, values)):
        raise ValueError(f"it must hold numbers that fit {dtype}")
    return cast


class Inputs:
    def __init__(self, declared: list[Foreign], flags: argparse.Namespace) -> None:
        self.types = {each.name: element_type(each) for each in declared}
        self.shapes: dict[str, list[int | str]] = {
            each.name: [
                f"{each.name}:{axis}" if size in (None, "", "?", -1) else size
                for axis, size in enumerate(each.shape)
            ]
            for each in declared
        }
        self.sizes = {}
        for use in flags.dim:
            if not (match := re.fullmatch(r"(.+)=([0-9]{1,12})", use)):
                raise Unfit(f"--dim {use}: give NAME=N, with a whole number")
            self.sizes[match[1]] = int(match[2])
        self.context: dict[str, str] = {}
        self.swept = self.choose_swept(flags.over)
        self.data = {}
        for name, file in (use.split("=", 1) for use in flags.data):
            if name not in self.types:
                raise Unfit(f"--data {name}: the model's inputs are {', '.join(self.types)}")
            try:
                self.data[name] = read_data(Path(file), self.types[name])
            except (ValueError, OSError, EOFError) as error:
                raise Unfit(f"--data {name}: {error}") from error
        if made_up := [name for name in self.types if name not in self.data]:
            names = ", ".join(made_up[:4]) + (" and others" if len(made_up) > 4 else "")
            self.context["note:assumed:inputs"] = f"Made-up values for {names}; --data gives yours."

    def choose_swept(self, over: str | None) -> list[str]:
        """The sizes that take the value n. All that are named like a batch count as one."""
        places: dict[str, tuple[str, int]] = {}
        for name, shape in self.shapes.items():
            for axis, size in enumerate(shape):
                if isinstance(size, str):
                    places.setdefault(size, (name, axis))
        for name in [*self.sizes, *([over] if over else [])]:
            if name not in places:
                has = ", ".join(places) or "none"
                raise Unfit(f"the model has no open size '{name}'; it has {has}")
        if over in self.sizes:
            raise Unfit(f"--over {over} is also fixed by --dim")
        unset = [size for size in places if size not in self.sizes]
        batch = [size for size in unset if places[size][1] == 0 and BATCH.search(size)]
        others = [size for size in unset if size not in batch and size != over]
        if len(others) > (0 if over else 1):
            named = ", ".join(f"{size} (of {places[size][0]})" for size in others)
            but = "" if over else "all but one of "
            raise Unfit(f"the model has open sizes; give {but}these with --dim NAME=N: {named}")
        swept = batch if over in batch else [over] if over else others or batch
        if swept != batch and batch:
            self.sizes.update(dict.fromkeys(batch, 1))
            self.context["note:assumed:batch"] = f"{batch[0]} is 1; --dim or --over changes that."
        self.context["note:size_name" if swept else "note:one_size"] = swept[0] if swept else "yes"
        return swept

    def make(self, n: int) -> dict[str, NDArray[Any]]:
        sizes = {**self.sizes, **dict.fromkeys(self.swept, n)}
        shapes = {
            name: [sizes[size] if isinstance(size, str) else size for size in shape]
            for name, shape in self.shapes.items()
        }
        # A length is that of the sequence: the first open size that is no batch.
        sequences = [size for shape in self.shapes.values() for size in shape[1:]]
        length = next((sizes[s] for s in sequences if isinstance(s, str)), [*sequences, 1][0])
        return {
            name: np.resize(self.data[name], shape)
            if name in self.data
            else np.full(shape, made_up(name, shape, dtype, length), dtype)
            for (name, shape), dtype in zip(shapes.items(), self.types.values())
        }


def made_up(name: str, shape: list[int], dtype: np.dtype[Any], length: int | str) -> Foreign:
    """Exporters name their inputs alike, and nothing else says what a model accepts."""
    random = np.random.default_rng(list(name.encode()))
    name = name.lower()
    if "mask" in name or (dtype.kind == "f" and re.search("scale|speed", name)):
        return 1
    if dtype.kind == "f":
        return random.random(shape, np.float32)
    if re.search(r"len(gth)?s?(_|$)", name):
        return length
    if "position" in name and shape:
        return np.arange(shape[-1])
    if re.search("^sr$|sampl.*rate", name):
        return 16000
    if dtype.kind == "b" or not shape or re.search("type|segment|^sid$|speaker", name):
        return 0
    return random.integers(0, 128 if dtype.itemsize == 1 else 16, shape)
