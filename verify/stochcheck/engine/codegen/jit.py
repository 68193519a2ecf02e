"""Kernels as machine code: compiled by LLVM, and kept in memory and on disk."""

import ctypes
import hashlib
import threading
from functools import cache
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from stochcheck import files
from stochcheck.engine import graph
from stochcheck.engine.codegen.kernel import PARAMETERS, KernelWriter
from stochcheck.engine.codegen.regrouping import RegroupingWriter, is_uneven
from stochcheck.engine.codegen.target import processor

_SIGNATURE = ctypes.CFUNCTYPE(None, *(ctypes.c_void_p if t == "ptr" else ctypes.c_int64 for t in PARAMETERS.values()))
_LOCK = threading.Lock()  # LLVM's shared context is not thread-safe
_loaded: dict[tuple[str, int], "Kernel"] = {}


class Kernel:
    """`call` takes `PARAMETERS` in order, and releases the GIL."""

    def __init__(self, entry: bytes) -> None:
        self.scratch_size = int.from_bytes(entry[:8])
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(entry[8:]))
        self._engine.finalize_object()
        self.call = _SIGNATURE(self._engine.get_function_address("kernel"))


def kernel_for(program: graph.Program, lanes: int) -> Kernel:
    with _LOCK:
        if (program.structure, lanes) not in _loaded:
            key = hashlib.sha256(f"{_toolchain()} {lanes} {program.structure}".encode()).hexdigest()
            entry = files.recall("kernels", key) or files.remember("kernels", key, _compile(program, lanes))
            _loaded[program.structure, lanes] = Kernel(entry)
        return _loaded[program.structure, lanes]


def machine_code(function: str) -> bytes:
    machine, module = _machine(), llvm.parse_assembly(function)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))


def _compile(program: graph.Program, lanes: int) -> bytes:
    writer = (RegroupingWriter if any(map(is_uneven, program.step)) else KernelWriter)(program, lanes)
    return writer.scratch_size.to_bytes(8) + machine_code(str(writer.code))


def _machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(**processor(), opt=2, jit=True)


@cache
def _toolchain() -> str:
    """All that shapes a kernel besides its program: our source, LLVM's version and the processor."""
    source = b"".join(path.read_bytes() for path in [*sorted(Path(__file__).parent.glob("*.py")), Path(graph.__file__)])
    return repr((hashlib.sha256(source).hexdigest(), llvmlite.__version__, llvm.get_process_triple(), processor()))
