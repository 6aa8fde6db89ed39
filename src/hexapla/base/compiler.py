"""From a kernel to an object file that a later run can link without numba."""

import ctypes
from functools import cache
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm

from hexapla.base.errors import InputError
from hexapla.base.jit import Kernel, Kind, this_machine

# Places of pointers in NumPy's PyArrayObject. Asking Python for them would take longer than most kernels do.
_DATA = object.__basicsize__ // ctypes.sizeof(ctypes.c_void_p)
_SHAPE, _STRIDES = _DATA + 2, _DATA + 3


def compiled(kernel: Kernel, kinds: list[Kind], name: str) -> tuple[bytes, bool]:
    """An object file with one C function, of numbers and NumPy's array objects; and whether it runs without numba."""
    if numba.config.DISABLE_JIT:
        raise InputError("hexapla has to compile its kernels once; run it one time without NUMBA_DISABLE_JIT")
    entry = _entry(kernel, kinds)
    module = llvm.parse_assembly(entry.inspect_llvm())
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name == entry.native_name:
            symbol.name = name
        elif not symbol.is_declaration:
            symbol.linkage = "internal"
    # With the whole program in view, the optimiser drops the paths that count references and report exceptions.
    passes = llvm.create_pass_builder(this_machine(), llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    needed = [one.name for one in module.functions if one.is_declaration and one.name.startswith(("NRT", "numba"))]
    return bytes(this_machine().emit_object(module)), not needed


@cache
def _jitted(kernel: Kernel) -> Any:
    """The kernel as numba wants it: calling other compiled functions."""
    names = {name: _jitted(x) if isinstance(x, Kernel) else x for name, x in kernel.outer_names().items()}
    function = FunctionType(kernel.function.__code__, {**kernel.function.__globals__, **names})
    options = {"error_model": "numpy", "fastmath": {"contract"}}  # multiply and add in one step, but reorder nothing
    return numba.njit(function, **options, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def _entry(kernel: Kernel, kinds: list[Kind]) -> Any:
    """A C function has a fixed list of parameters, so its source is written out. For a vector and a number, it is:

    lambda x0, x1: kernel(carray(x0[_DATA], (carray(x0[_SHAPE], 1, np.intp)[0],), np.float64), x1)
    """
    parameters = [f"x{at}" for at in range(len(kinds))]
    source = f"lambda {', '.join(parameters)}: kernel({', '.join(map(_unpacked, parameters, kinds))})"
    names = {"kernel": _jitted(kernel), "np": np, "carray": numba.carray, "strided": np.lib.stride_tricks.as_strided}
    array = numba.types.CPointer(numba.types.voidptr)
    types = [numba.from_dtype(np.dtype(kind.dtype)) if kind.dimensions is None else array for kind in kinds]
    return numba.cfunc((numba.int64 if kernel.returns else numba.void)(*types))(eval(source, names))


def _unpacked(parameter: str, kind: Kind) -> str:
    """An expression for the kernel's argument."""
    if kind.dimensions is None:
        return parameter
    shape, strides = (
        "".join(
            f"carray({parameter}[{field}], {kind.dimensions}, np.intp)[{axis}], " for axis in range(kind.dimensions)
        )
        for field in (_SHAPE, _STRIDES)
    )
    array = f"carray({parameter}[{_DATA}], ({shape}), np.{np.dtype(kind.dtype).name})"
    return array if kind.contiguous else f"strided({array}, ({shape}), ({strides}))"
