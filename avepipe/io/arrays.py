"""Dense and sparse arrays in one safetensors file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse

PARTS = ("indices", "indptr", "shape")


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    flat = {name: each for name, each in arrays.items() if not sparse.issparse(each)}
    for name in arrays.keys() - flat.keys():
        flat |= {f"{name}.{part}": np.int32(getattr(arrays[name], part)) for part in PARTS}
        flat[f"{name}.data"] = arrays[name].data.astype(np.float16)
    path.write_bytes(save(flat))


def load_arrays(path: Path) -> dict[str, Any]:
    arrays: dict[str, Any] = load_file(path)
    for name in [name.removesuffix(".data") for name in arrays if name.endswith(".data")]:
        data, indices, indptr, shape = (arrays.pop(f"{name}.{part}") for part in ("data", *PARTS))
        arrays[name] = sparse.csr_array((data.astype(np.float32), indices, indptr), tuple(shape))
    return arrays
