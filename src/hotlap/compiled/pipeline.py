"""A short way through Numba's compiler, for Hotlap's functions alone.

Numba would optimise each inner function and make machine code of it, again at every level of
nesting. Here those go only as far as tidy IR, and a kernel is optimised once, as a whole.
"""

import copy
import functools
import gc
import inspect
import operator
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from numba import types
from numba.core import cgutils, codegen, compiler, ir, lowering, typed_passes, untyped_passes
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.typing import fold_arguments
from numba.core.typing.templates import AbstractTemplate, infer_global


@functools.cache
def _typing_context() -> Any:
    """A view of Numba's typing context that works out each kind of call only once."""
    context, known = copy.copy(cpu_target.typing_context), dict[Any, Any]()
    work_out = cpu_target.typing_context.resolve_function_type

    def resolve(function: Any, args: Any, keywords: Any) -> Any:
        if keywords or isinstance(function, str):  # These may hold values that have no hash.
            return work_out(function, args, keywords)
        if known.get(call := (function, *args)) is None:
            known[call] = work_out(function, args, keywords)
        return known[call]

    context.resolve_function_type = resolve
    return context


class _Lowering(lowering.Lower):  # type: ignore[misc]
    """Leaves out look-ups that lead nowhere, and messages that nobody reads."""

    def lower_block(self, block: Any) -> None:
        for statement in block.body:
            self.loc = statement.loc
            try:
                if isinstance(statement, ir.Assign):
                    name = statement.target.name
                    self.storevar(self.lower_assign(self.typeof(name), statement), name)
                else:
                    self.lower_inst(statement)
            except Exception as error:
                error.add_note(f"While lowering {statement} at {self.loc}")
                raise

    def _lower_call_normal(self, function: Any, call: Any, signature: Any) -> Any:
        values = self.fold_call_args(function, signature, call.args, call.vararg, call.kws)
        owner = [self.loadvar(call.func.name)] if signature.recvr else []
        return self.context.get_function(function, signature)(self.builder, [*owner, *values])

    def lower_binop(self, result: Any, operation: Any, function: Any) -> Any:
        if function in (operator.pow, operator.ipow):  # Whole powers become products.
            return super().lower_binop(result, operation, function)
        signature, typing = self.fndesc.calltypes[operation], _typing_context()
        values = list(map(self._cast_var, (operation.lhs, operation.rhs), signature.args))
        kind = typing.resolve_value_type(function)
        call = typing.resolve_function_type(kind, signature.args, {})
        value = self.context.get_function(kind, call)(self.builder, values)
        return self.context.cast(self.builder, value, signature.return_type, result)


@register_pass(mutates_CFG=True, analysis_only=False)
class _LoweringPass(typed_passes.NativeLowering):  # type: ignore[misc]
    _name, lowering_class = "hotlap_lowering", _Lowering


class _KernelCode(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A kernel's IR and its machine code."""

    def _optimize_functions(self, module: Any) -> None:
        """Leave each function as it is, until it has been inlined."""

    def _tidy(self) -> None:
        """Inline what is called, and put variables in registers."""
        passes = llvm.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(self._final_module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        self._tidy()
        # Their names are not unique among cached kernels, which other processes may have compiled.
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = "internal"
        passes, builder = self._codegen._module_pass_manager(opt=2)
        passes.run(self._final_module, builder)


class _InnerCode(_KernelCode):
    """A function's IR with that of all it calls, which is only ever linked into other code."""

    def finalize(self) -> None:
        for library in dict.fromkeys(self._linking_libraries):
            if library is not rtsys.library:
                self._final_module.link_in(library._get_module_for_linking(), preserve=True)
        self._tidy()
        self._finalized = True


class _Passes(PassManager):  # type: ignore[misc]
    """Runs passes unobserved: Numba would spell out every record's type for its listeners."""

    def _runPass(self, _: int, step: Any, state: Any) -> None:  # noqa: N802
        step.analysis = self._analysis
        step.run_pass(state)


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    """Of Numba's passes, those that plain functions of numbers, arrays and tuples need."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        # Compiling makes millions of objects, which the collector would go through many times.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()

    def define_pipelines(self) -> list[PassManager]:
        state, manager = self.state, _Passes("nopython")
        kind = _InnerCode if state.flags.no_compile else _KernelCode
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.typingctx = _typing_context()
        for each in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.DeadBranchPrune,
            untyped_passes.GenericRewrites,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            _LoweringPass,
            typed_passes.NoPythonBackend,
        ):
            manager.add_pass(each)
        manager.finalize()
        return [manager]


@functools.cache
def _compile_inner(function: Callable[..., Any], kinds: tuple[Any, ...], inlined: bool) -> Any:
    flags = compiler.Flags()
    flags.error_model, flags.nrt, flags.forceinline = "numpy", False, inlined
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    contexts = cpu_target.typing_context, cpu_target.target_context
    compiled = Pipeline(*contexts, None, kinds, None, flags, {}).compile_extra(function)
    if not inlined:
        code = compiled.library.get_function(compiled.fndesc.mangled_name)
        code.add_function_attribute("noinline")
    # These hold all of Numba's IR, which the garbage collector would go through again and again.
    compiled.fndesc.typemap = compiled.fndesc.calltypes = None
    return compiled


def _call(context: Any, builder: Any, callee: Any, values: Any) -> Any:
    """Emit a call in a fifth of Numba's instructions. An error goes into the caller's own slot."""
    if isinstance(callee.restype, types.Optional):
        raise TypeError(f"{callee.qualname} returns None on some paths only")
    function = context.declare_function(builder.module, callee)
    result = cgutils.alloca_once(builder, function.args[0].type.pointee)
    packed = context.get_arg_packer(callee.argtypes).as_arguments(builder, values)
    status = builder.call(function, [result, builder.function.args[1], *packed])
    with cgutils.if_unlikely(builder, builder.icmp_signed(">", status, status.type(0))):
        builder.ret(status)
    return context.get_returned_value(builder, callee.restype, builder.load(result))


def register_inner(function: Callable[..., Any], *, inlined: bool) -> None:
    """Let compiled code call a Python function, which is compiled for each set of types."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(function)

        def generic(self, args: Any, keywords: Any) -> Any:
            parameters = inspect.signature(function)
            given, default = lambda _, __, kind: kind, lambda _, __, value: numba.typeof(value)
            kinds = fold_arguments(parameters, args, keywords, given, default, None)
            signature = _compile_inner(function, tuple(kinds), inlined).signature
            return signature.replace(pysig=parameters)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compiled = _compile_inner(function, signature.args, inlined)
        context.add_linking_libs([compiled.library])
        return _call(context, builder, compiled.fndesc, values)

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(emit)
