"""The roulette wheel over topics, sixteen topics at a time.

Numba does not vectorise a running sum, so this one function is written in LLVM's portable vector
instructions. They compile for any processor, and round alike on each.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# Numba's cache does not notice edits to this file, because the kernel that holds this code is in sweep.py.
# After one, delete `__pycache__/sweep.*` here, and change sweep.py too before a release.

LANES = 16

_INT = ir.IntType(32)
_INTS = ir.VectorType(_INT, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


def topic_rows(n_rows: int, n_topics: int) -> np.ndarray:
    """Zeros for `spin`: float32 rows padded to whole vectors, each starting on a cache line."""
    width = -(-n_topics // LANES) * LANES
    memory = np.zeros(n_rows * width + LANES, dtype=np.float32)
    start = -memory.ctypes.data // memory.itemsize % LANES
    return memory[start : start + n_rows * width].reshape(n_rows, width)


@contextmanager
def _short_loop(builder: Any, count: Any) -> Iterator[Any]:
    """A loop that LLVM may not unroll: over a dozen blocks, the remainder's branches cost an eighth more."""
    with cgutils.for_range(builder, count) as loop:
        yield loop.index
        body = builder.block
    module = builder.module
    hints = ir.MDValue(module, [], name=str(len(module.metadata)))
    hints.operands = hints, module.add_metadata(["llvm.loop.unroll.disable"])  # A loop's node lists itself.
    body.terminator.set_metadata("llvm.loop", hints)


def _spin(typing: Any, rows: Any, beta: Any, own: Any, own_weight: Any, u: Any, v: Any) -> Any:
    """Draw k in proportion to (in_document[k] + alpha[k]) · (of_word[k] + beta) · scale[k].

    `rows` is (in_document, alpha, of_word, scale, scratch), all from `topic_rows`. Topic `own` has
    `own_weight` instead. Topic k lies in lane k mod 16 of block k // 16. The uniform `u` picks a lane by
    its total and `v` a block within it, both by counting the running sums that they pass: no branch.
    Rounding can yield a k in the padding, about once in ten million, and the caller then spins again.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, beta, own, own_weight, u, v = arguments
        in_document, alpha, of_word, scale, sums = (
            context.make_array(kind)(context, builder, row)
            for kind, row in zip(signature.args[0], cgutils.unpack_tuple(builder, rows), strict=True)
        )
        n_blocks = builder.udiv(alpha.nitems, alpha.nitems.type(LANES))
        zeros = _FLOATS([0.0] * LANES)

        def address(row: Any, block: Any) -> Any:
            return builder.gep(builder.bitcast(row.data, _FLOATS.as_pointer()), [block])

        def load(row: Any, block: Any) -> Any:
            return builder.load(address(row, block), align=4)

        def spread(value: Any) -> Any:
            vector = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INT(0))
            return builder.shuffle_vector(vector, vector, _INTS(None))

        running = cgutils.alloca_once_value(builder, zeros)
        topics = cgutils.alloca_once_value(builder, _INTS(list(range(LANES))))
        with _short_loop(builder, n_blocks) as index:
            document_part = builder.fadd(load(in_document, index), load(alpha, index))
            word_part = builder.fadd(load(of_word, index), spread(beta))
            weights = builder.fmul(builder.fmul(document_part, load(scale, index)), word_part)
            is_own = builder.icmp_signed("==", builder.load(topics), spread(own))
            weights = builder.select(is_own, spread(own_weight), weights)
            builder.store(builder.fadd(builder.load(running), weights), running)
            builder.store(builder.load(running), address(sums, index), align=4)
            builder.store(builder.add(builder.load(topics), spread(_INT(LANES))), topics)
        lane_totals = across = builder.load(running)

        for shift in (1, 2, 4, 8):
            shifted = _INTS([LANES + lane - shift for lane in range(LANES)])
            across = builder.fadd(across, builder.shuffle_vector(zeros, across, shifted))
        target = builder.fmul(spread(u), spread(builder.extract_element(across, _INT(LANES - 1))))
        passed = builder.bitcast(builder.fcmp_ordered("<", across, target), ir.IntType(LANES))
        lane = builder.ctpop(builder.zext(passed, _INT))

        targets = builder.fmul(spread(v), lane_totals)
        blocks = cgutils.alloca_once_value(builder, _INTS(None))
        with _short_loop(builder, builder.sub(n_blocks, n_blocks.type(1))) as index:
            passed = builder.fcmp_ordered("<", load(sums, index), targets)
            builder.store(builder.add(builder.load(blocks), builder.zext(passed, _INTS)), blocks)
        block = builder.extract_element(builder.load(blocks), lane)
        return builder.add(builder.mul(block, _INT(LANES)), lane)

    real = types.float32
    return types.uint32(rows, real, types.uint32, real, real, real), generate


spin: Any = intrinsic(_spin)  # Kernels call it without `typing`.
