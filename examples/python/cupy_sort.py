"""From how many numbers does CuPy sort faster? breakeven time-python cupy_sort.py"""

import cupy as cp
import numpy as np


def make(n: int) -> tuple[np.ndarray]:
    return (np.random.default_rng(0).random(n, np.float32),)


def cpu(x: np.ndarray) -> np.ndarray:
    return np.sort(x)


def gpu(x: np.ndarray) -> cp.ndarray:
    return cp.sort(cp.asarray(x))
