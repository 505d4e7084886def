"""Every use of Numba's private classes. Look here first if a new release of Numba breaks tenor.

Numba optimises each function and makes machine code of it, and does both again in every caller. Here a
helper stays unoptimised LLVM IR, and only the function that finally runs is optimised, once.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
from llvmlite import binding
from numba import types
from numba.core import cgutils as cgutils  # for the intrinsics, so that only this file imports it
from numba.core import codegen, compiler, serialize
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global

from tenor._jit import cache

Function = Callable[..., Any]

# Compiled code never allocates: callers own every buffer, so reference counting is switched off.
_OPTIONS = {"nopython": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_AVX2_PROBE = "define <8 x i32> @square(<8 x i32> %x) { %y = mul <8 x i32> %x, %x  ret <8 x i32> %y }"


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """One function's LLVM module, and the separately compiled functions that it calls."""

    def __init__(self, name: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.dependencies: list[Any] = []

    def add_linking_library(self, library: Any) -> None:
        super().add_linking_library(library)
        self.dependencies += getattr(library, "dependencies", [])

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _HelperLibrary(_Library):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _ExecutableLibrary(_Library):
    def __init__(self, name: str, link: Callable[[list[Any]], None]) -> None:
        super().__init__(name)
        self._link = link
        self.enable_object_caching()

    def _optimize_final_module(self) -> None:
        passes, pass_builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, pass_builder)

    def _finalize_final_module(self) -> None:
        self._link(self.dependencies)
        super()._finalize_final_module()


def has_cpu_feature(name: str) -> bool:
    """Whether code is being compiled for a processor that is known to have it. The names are LLVM's."""
    target = cpu_target.target_context.codegen()
    if name == "avx2":  # NUMBA_CPU_NAME can imply it, and only the code that LLVM writes shows that
        return bool(re.search("vpmulld.*ymm", target._tm.emit_assembly(binding.parse_assembly(_AVX2_PROBE))))
    return f"+{name}" in target.magic_tuple()[2].split(",")


def cache_name(function: Function, argument_types: tuple[Any, ...]) -> str:
    """A file name that changes with everything that the machine code depends on."""
    versions = (
        sys.implementation.cache_tag,
        getattr(sys, "abiflags", ""),
        numba.__version__,
        llvmlite.__version__,
    )
    target = cpu_target.target_context.codegen().magic_tuple(), bool(numba.config.BOUNDSCHECK)
    source = cache.source_digest(Path(function.__code__.co_filename))
    digest = hashlib.sha256(repr((versions, target, source, argument_types)).encode()).hexdigest()
    return f"{function.__name__}-{digest[:24]}.nbc"


class _Cache:
    """What a dispatcher expects of its cache."""

    cache_path = None

    def __init__(self, function: Function, link: Callable[[list[Any]], None]) -> None:
        self._function, self._link = function, link

    def _name(self, signature: Any) -> str:
        return cache_name(self._function, tuple(getattr(signature, "args", signature)))

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        if (content := cache.load(self._name(signature))) is None:
            return None
        dependencies, result = pickle.loads(content)
        self._link(dependencies)
        return compiler.CompileResult._rebuild(context, *result)

    def save_overload(self, signature: Any, result: Any) -> None:
        cache.save(self._name(signature), serialize.dumps((result.library.dependencies, result._reduce())))


def new_dispatcher(
    function: Function, on_compile: Callable[[], None], link: Callable[[list[Any]], None], **options: bool
) -> Any:
    """A cached `numba.njit`. Before the code is loaded, `link` is given all that `declare_call` declared."""

    class Pipeline(compiler.Compiler):  # type: ignore[misc]
        def __init__(self, typing_context: Any, context: Any, _: Any, *rest: Any) -> None:
            on_compile()
            super().__init__(typing_context, context, _ExecutableLibrary(function.__name__, link), *rest)

    dispatcher = numba.jit(function, pipeline_class=Pipeline, **options, **_OPTIONS)
    dispatcher._cache = _Cache(function, link)
    return dispatcher


def function_address(dispatcher: Any, signature: Any) -> int:
    dispatcher.compile(signature)
    result = dispatcher.overloads[signature.args]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def compile_helper(function: Function, argument_types: tuple[Any, ...], inline: bool) -> Any:
    """The result has a `signature`, and is for `call_helper`."""
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(flags, _OPTIONS | {"no_cpython_wrapper": True, "forceinline": inline})
    flags.no_compile = True
    contexts, library = (cpu_target.typing_context, cpu_target.target_context), function.__name__
    return compiler.compile_extra(
        *contexts, function, argument_types, None, flags, {}, library=_HelperLibrary(library)
    )


def call_helper(context: Any, builder: Any, helper: Any, values: Any) -> Any:
    context.add_linking_libs([helper.library])
    return context.call_internal(builder, helper.fndesc, helper.signature, values)


def declare_call(context: Any, builder: Any, dependency: Any, signature: Any, values: Any) -> Any:
    """Call a function that is compiled separately, by its `symbol`, which `link` must define."""
    context.active_code_library.dependencies.append(dependency)
    convention, result_type = context.call_conv, signature.return_type
    function_type = convention.get_function_type(result_type, signature.args)
    function = cgutils.get_or_insert_function(builder.module, function_type, dependency.symbol)
    status, result = convention.call_function(builder, function, result_type, signature.args, values)
    with builder.if_then(status.is_error, likely=False):
        convention.return_status_propagate(builder, status)
    return result


def define_typing(function: Function, signature_for: Callable[..., Any]) -> None:
    """Let compiled code call `function`. `signature_for` takes the arguments' types, and may give None."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(function)

        def generic(self, argument_types: Any, _: Any) -> Any:
            # Else a helper is compiled once for a counter's first value, and again for any integer.
            return signature_for(*map(types.unliteral, argument_types))

    infer_global(function, types.Function(Template))


def define_attributes(owner_class: type, type_for: Callable[[Any, str], Any]) -> None:
    """Let compiled code read attributes. `type_for` takes the owner's type and a name, and may give None."""

    class Template(AttributeTemplate):  # type: ignore[misc]
        key = owner_class
        generic_resolve = staticmethod(type_for)

    infer_getattr(Template)
