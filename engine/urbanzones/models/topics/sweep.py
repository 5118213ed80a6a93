"""The compiled Gibbs sweep, which redraws each token's topic: equation 2 of the spatial LDA paper.

Numba does not vectorise a running sum, so the roulette-wheel draw is written in LLVM's portable vector
instructions. They compile for any processor, and round alike on each. That code must stay in the same file
as `sweep_tokens`, because numba recompiles a cached kernel only when the kernel's own file changes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from urbanzones.parallel import kernel

LANES = 16  # the topics that are weighed at once: 16 float32 values fill a cache line
_OPEN_DOCUMENTS = 8  # the documents that take turns, so that the processor can overlap draws; set by hand
_ONE = np.float32(1)
_INT = ir.IntType(32)
_INTS = ir.VectorType(_INT, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


def topic_rows(n_rows: int, n_topics: int) -> np.ndarray:
    """Return zeroed float32 rows for `spin`, padded to whole vectors and aligned to cache lines."""
    width = -(-n_topics // LANES) * LANES
    memory = np.zeros(n_rows * width + LANES, dtype=np.float32)
    start = -memory.ctypes.data // memory.itemsize % LANES
    return memory[start : start + n_rows * width].reshape(n_rows, width)


@contextmanager
def _short_loop(builder: Any, count: Any) -> Iterator[Any]:
    """Emit a loop that LLVM may not unroll. With about a dozen blocks, unrolling was an eighth slower."""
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


class Workspace(NamedTuple):
    """One thread's working memory, in which it redraws the tokens of one `part` of the vocabulary."""

    part: int
    n_parts: int
    learn: np.float32
    """1, or 0 to leave the topics' counts as they are."""
    totals: np.ndarray
    """This thread's count of each topic's tokens."""
    rows: np.ndarray
    """A row for each open document, then the floors, the scale and scratch space."""
    cursors: np.ndarray
    """Each open document's next token and its end."""


def make_workspace(part: int, n_parts: int, n_topics: int, *, learns: bool) -> Workspace:
    """Allocate with `topic_rows`, so that no two threads write to the same cache line."""
    totals, rows = topic_rows(1, n_topics)[0, :n_topics], topic_rows(_OPEN_DOCUMENTS + 3, n_topics)
    cursors = topic_rows(1, 2 * _OPEN_DOCUMENTS).view(np.uint32).reshape(-1, 2)
    return Workspace(part, n_parts, np.float32(learns), totals, rows, cursors)


@kernel(inline="always")
def _uniforms(counter: np.uint64) -> tuple[np.uint64, np.float32, np.float32]:
    """One step of SplitMix64: the next counter, and two numbers in (0, 1)."""
    counter += np.uint64(0x9E3779B97F4A7C15)
    bits = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    high = np.int32((bits >> np.uint64(40)) | np.uint64(1))
    low = np.int32((bits & np.uint64(0xFFFFFF)) | np.uint64(1))
    return counter, np.float32(high) * np.float32(2.0**-24), np.float32(low) * np.float32(2.0**-24)


@kernel(_nrt=False)  # It allocates nothing, so its array views need no reference counts.
def sweep_tokens(
    space: Workspace,
    starts: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    word_topics: np.ndarray,
    alpha: np.ndarray,
    beta: np.float32,
    seeds: np.ndarray,
) -> None:
    """Redraw each token's topic with p(k) ∝ (n_dk + α_k) (n_wk + β) / (n_k + Vβ), the token left out.

    The processor can overlap draws that do not depend on each other, so eight documents take turns. All
    tokens share n_k, which would make each draw wait for the last. So a topic is proposed with a lower bound
    (floor) in place of n_k, and accepted with probability (floor + Vβ) / (n_k + Vβ). The floor seldom
    changes, and this is rejection sampling, so the draw is exact. n_dk is recounted when a document is
    opened. There is one sweep for each seed. Tokens are sorted by document and part, with bounds in `starts`.
    """
    part, n_parts, learn, totals, rows, cursors = space
    floors, scale, scratch = rows[-3], rows[-2], rows[-1]
    smoothing = np.float32(len(word_topics) * beta)

    def set_floor(k: int) -> None:
        floors[k] = max(totals[k] - np.sqrt(totals[k]) * np.float32(0.4), np.float32(0))
        scale[k] = _ONE / (floors[k] + smoothing)

    for counter in seeds:
        for k in range(len(totals)):
            set_floor(k)
        waiting, busy = 0, True
        while busy:
            busy = False
            for slot in range(_OPEN_DOCUMENTS):
                in_document = rows[slot]
                if cursors[slot, 0] == cursors[slot, 1]:
                    while waiting < len(starts) - 1 and starts[waiting + part] == starts[waiting + part + 1]:
                        waiting += n_parts
                    if waiting == len(starts) - 1:
                        continue
                    cursors[slot, 0], cursors[slot, 1] = starts[waiting + part], starts[waiting + part + 1]
                    in_document[:] = 0
                    for topic in topics[starts[waiting] : starts[waiting + n_parts]]:
                        in_document[topic] += _ONE
                    waiting += n_parts
                busy = True
                token = cursors[slot, 0]
                cursors[slot, 0] += 1

                old, of_word = topics[token], word_topics[words[token]]
                totals[old] -= learn
                if totals[old] < floors[old]:
                    set_floor(old)
                others_in_document, others_of_word = in_document[old] - _ONE, of_word[old] - learn
                while True:
                    weight = (others_in_document + alpha[old]) * (others_of_word + beta) * scale[old]
                    counter, u, v = _uniforms(counter)
                    new = spin((in_document, alpha, of_word, scale, scratch), beta, old, weight, u, v)
                    if new < len(totals):
                        counter, u, _ = _uniforms(counter)
                        if u * (totals[new] + smoothing) <= floors[new] + smoothing:
                            break
                        set_floor(new)
                in_document[old], of_word[old] = others_in_document, others_of_word
                in_document[new] += _ONE
                of_word[new] += learn
                totals[new] += learn
                topics[token] = new
