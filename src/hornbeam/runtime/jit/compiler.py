"""All that touches Numba: compiling a variant of a kernel, and keeping its machine code.

Numba's own cache is not used. It trusts its files, and two writers can give two signatures one file.
"""

import copy
import functools
import operator
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba.extending
from numba.core import codegen, serialize
from numba.core.compiler import Compiler, CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from hornbeam.runtime.collector import without_collector
from hornbeam.runtime.jit import cache
from hornbeam.runtime.jit.variants import ArrayType, TupleType, Variant

_config: Any = numba.config  # whose names are made at run time


class CalleeCode(codegen.JITCodeLibrary):
    """Code that is only ever linked into a kernel, and is optimised and translated there.

    Numba would first do both to each function alone, with all that it calls, and never run the result.
    """

    def __init__(self, generator: Any, name: str) -> None:
        generator = copy.copy(generator)
        generator._add_module = generator.set_env = lambda *_: None
        super().__init__(generator, name)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        pass


class CalleeCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = CalleeCode(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


# Kernels never allocate: callers hand them their arrays. Without Numba's runtime there is no reference counting,
# which would cost more than the work itself in small nodes.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
CALLEE_OPTIONS: Any = OPTIONS | {"pipeline_class": CalleeCompiler}


def register_function(function: Callable[..., Any], inline: bool) -> None:
    numba.extending.register_jitable(forceinline=inline, **CALLEE_OPTIONS)(function)


@functools.cache
def register_method(method: Callable[..., Any]) -> None:
    name = method.__name__
    options: dict[str, Any] = {"jit_options": CALLEE_OPTIONS | {"forceinline": True}, "strict": False}

    @functools.wraps(method)
    def look_up(owner: Any, *_: Any) -> Any:
        return getattr(owner.instance_class, name, None)

    numba.extending.overload_method(numba.types.BaseNamedTuple, name, **options)(look_up)


@numba.extending.overload(operator.getitem, jit_options=CALLEE_OPTIONS | {"forceinline": True}, strict=False)
def _index_as_matrix(owner: Any, index: Any) -> Any:
    """A named tuple with a `cell` method takes [row, column], so that one kernel reads dense rows and sparse ones."""
    if isinstance(owner, numba.types.BaseNamedTuple) and isinstance(index, numba.types.BaseTuple):
        return lambda owner, index: owner.cell(index[0], index[1])
    return None


def new_dispatcher(function: Callable[..., Any], on_miss: Callable[..., Callable[..., Any]]) -> Any:
    """What calls the variant that fits its arguments. If it has none, it calls what `on_miss` gives for them."""
    dispatcher: Any = numba.njit(nogil=True, **OPTIONS)(function)
    dispatcher._compile_for_args = on_miss
    return dispatcher


def load(dispatcher: Any, variant: Variant) -> Callable[..., Any] | None:
    if _config.DISABLE_JIT:  # by the program or by Numba's own file of settings
        return dispatcher
    if existing := dispatcher.overloads.get(_signature(variant)):
        return existing.entry_point
    if data := cache.read(file_name(variant)):
        with suppress(Exception), global_compiler_lock, without_collector():
            dispatcher.targetctx.refresh()
            result = CompileResult._rebuild(dispatcher.targetctx, *pickle.loads(data))
            dispatcher.add_overload(result)
            return result.entry_point
    return None


def build(dispatcher: Any, variant: Variant) -> Callable[..., Any]:
    with global_compiler_lock, without_collector():
        entry_point = dispatcher.compile(_signature(variant))
        result = dispatcher.overloads[_signature(variant)]
        if not result.library.has_dynamic_globals:  # addresses, which hold in this process alone
            cache.write(file_name(variant), serialize.dumps(result._reduce()))
    return entry_point


def file_name(variant: Variant) -> str:
    machine = numba.__version__, _config.BOUNDSCHECK, cpu_target.target_context.codegen().magic_tuple()
    return f"{variant.name}-{cache.digest(machine)}"


def _signature(variant: Variant) -> tuple[Any, ...]:
    return tuple(map(_numba_type, variant.arguments))


def _numba_type(kind: Any) -> Any:
    if isinstance(kind, ArrayType):
        return numba.types.Array(numba.from_dtype(kind.dtype), kind.ndim, kind.layout, readonly=kind.readonly)
    if isinstance(kind, TupleType):
        return numba.types.BaseTuple.from_types(list(map(_numba_type, kind.fields)), kind.kind)
    return numba.types.none if kind is None else numba.from_dtype(kind)
