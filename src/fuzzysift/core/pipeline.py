"""A numba pipeline that compiles kernels in half the time of the standard one.

numba optimises every function and emits its machine code, and then does both again inside each
caller. Here that happens once, in the kernel that Python calls. The libraries override hooks of
numba's own, so `tests/core/test_compiled.py` checks that those are still used.
"""

import gc
import operator
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba import types
from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder, Flags
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, find_const, guard
from numba.core.untyped_passes import IRProcessing
from numba.extending import intrinsic

# Kernels have no closures and no array expressions.
IDLE_PASSES = {"inline_closure_likes", "nopython_rewrites"}


def _extreme(beats: Any) -> Any:
    """`min` or `max` of two numbers. As in Python, the first wins a tie or a match with NaN."""

    def choose(typing: Any, first: Any, second: Any) -> Any:
        both = typing.unify_types(first, second)

        def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            compare = context.get_function(beats, types.boolean(both, both))
            return builder.select(compare(builder, values[::-1]), values[1], values[0])

        return both(both, both), generate

    return intrinsic(choose)


# numba writes these and `x ** 2` in Python, and compiles each anew for each set of types.
DIRECT_BUILTINS = {"min": _extreme(operator.lt), "max": _extreme(operator.gt), "int": np.int64}


@register_pass(mutates_CFG=False, analysis_only=False)
class UseDirectBuiltins(FunctionPass):
    _name = "fuzzysift_direct_builtins"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                source = assignment.value
                if isinstance(source, ir.Global) and source.name in DIRECT_BUILTINS:
                    source.value = DIRECT_BUILTINS[source.name]
                elif _is_square(source, state.func_ir):
                    assignment.value = ir.Expr.binop(
                        operator.mul, source.lhs, source.lhs, source.loc
                    )
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True


def _is_square(source: Any, function: Any) -> bool:
    if not (isinstance(source, ir.Expr) and source.op == "binop" and source.fn is operator.pow):
        return False
    exponent = guard(find_const, function, source.rhs)
    return isinstance(exponent, int) and exponent == 2


class EntryLibrary(JITCodeLibrary):
    """The code of a kernel that Python calls."""

    def add_ir_module(self, ir_module: Any) -> None:
        # Unpacking the arguments can be more code than the kernel, and runs once a call.
        if ir_module.name == "wrapper":
            for function in ir_module.functions:
                if not function.is_declaration:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(ir_module)

    def _optimize_functions(self, ll_module: Any) -> None:
        """Only tidy each function that has a body. The full optimisation follows inlining."""
        ll_module.data_layout = self._codegen._data_layout
        for function in ll_module.functions:
            if not function.is_declaration:
                manager, builder = self._codegen._function_pass_manager(opt=1)
                manager.run(function, builder)


class InnerLibrary(EntryLibrary):
    """The code of a kernel that another calls. It is only ever linked into its callers."""

    codegen: Any = SimpleNamespace(set_env=lambda *_: None)  # There is no machine code to tell.

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class QuickFlags(Flags):
    """Typing compares flags thousands of times. These look only at the options that are set."""

    def __hash__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, QuickFlags) and self._values == other._values


class KernelPipeline(CompilerBase):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.flags = QuickFlags(self.state.flags)

    def define_pipelines(self) -> list[Any]:
        state = self.state
        library = InnerLibrary if state.flags.no_cpython_wrapper else EntryLibrary
        state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        manager = DefaultPassBuilder.define_nopython_pipeline(state)
        manager.passes = [each for each in manager.passes if each[0].name() not in IDLE_PASSES]
        manager.add_pass_after(UseDirectBuiltins, IRProcessing)
        manager.finalize()
        return [manager]

    def compile_extra(self, func: Any) -> Any:
        """Compiling makes millions of objects, which the collector would walk again and again."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(func)
        finally:
            if collecting:
                gc.enable()
