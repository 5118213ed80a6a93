"""The compiled Gibbs sweep, which redraws each token's topic: equation 2 of the spatial LDA paper.

Numba does not vectorise a running sum, so the roulette-wheel draw is written in LLVM's portable vector
instructions, which compile for any processor. That code must stay in the same file as `sweep_tokens`,
because numba recompiles a cached kernel only when the kernel's own file changes.
"""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from urbanzones.parallel import kernel

LANES = 16  # 16 values of 32 bits fill a cache line. It is also the most tokens that are redrawn together
_LEAST_STRIDE = 32  # tokens that are redrawn together lie at least this far apart; set by hand
_INT = ir.IntType(32)
_INTS = ir.VectorType(_INT, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


def padded_rows(n_rows: int, length: int, dtype: type = np.int32) -> np.ndarray:
    """Return zeroed rows of 32-bit values, padded to whole vectors and aligned to cache lines."""
    width = -(-length // LANES) * LANES
    memory: np.ndarray = np.zeros(n_rows * width + LANES, dtype)
    start = -memory.ctypes.data // memory.itemsize % LANES
    return memory[start : start + n_rows * width].reshape(n_rows, width)


class Workspace(NamedTuple):
    """One thread's working memory, in flat arrays. No two threads write to the same cache line."""

    in_documents: np.ndarray
    """n_dk for the documents of one chunk, and zero between chunks."""
    totals: np.ndarray
    """This thread's n_k."""
    document_rows: np.ndarray
    word_rows: np.ndarray
    """Where the counts of each token of the batch start."""
    uniforms: np.ndarray
    sums: np.ndarray
    drawn: np.ndarray


def make_workspace(n_documents: int, n_topics: int) -> Workspace:
    counts = padded_rows(n_documents, n_topics), padded_rows(1, n_topics)
    document_rows, word_rows, drawn = padded_rows(3, LANES, np.uint32)
    uniforms, sums = padded_rows(2, LANES, np.float32), padded_rows(LANES, n_topics, np.float32)
    return Workspace(*map(np.ravel, (*counts, document_rows, word_rows, uniforms, sums, drawn)))


class _Vectors:
    """Emits the vector instructions that llvmlite's builder has no single call for."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def address(self, array: Any, vector: Any, kind: Any, offset: Any = None) -> Any:
        """That of an array's nth vector, moved on by `offset` values."""
        first = self.builder.gep(self.builder.bitcast(array.data, kind.as_pointer()), [vector])
        if offset is None:
            return first
        moved = self.builder.gep(self.builder.bitcast(first, _INT.as_pointer()), [offset])
        return self.builder.bitcast(moved, kind.as_pointer())

    def floats(self, array: Any, vector: Any) -> Any:
        return self.builder.load(self.address(array, vector, _FLOATS), align=4)

    def counts(self, array: Any, vector: Any, offset: Any = None) -> Any:
        whole = self.builder.load(self.address(array, vector, _INTS, offset), align=4)
        return self.builder.sitofp(whole, _FLOATS)

    def value(self, array: Any, place: Any) -> Any:
        return self.builder.load(self.builder.gep(array.data, [place]))

    def gather(self, array: Any, places: Any) -> Any:
        found = _FLOATS(None)
        for lane in map(_INT, range(LANES)):
            value = self.value(array, self.builder.extract_element(places, lane))
            found = self.builder.insert_element(found, value, lane)
        return found

    def spread(self, value: Any) -> Any:
        vector = self.builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INT(0))
        return self.builder.shuffle_vector(vector, vector, _INTS(None))

    def multiply_add(self, *terms: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
        return self.builder.call(function, terms)

    def transposed(self, rows: list[Any]) -> list[Any]:
        """Four rounds of interleaving the upper rows with the lower ones transpose 16 × 16 values."""
        half = LANES // 2
        masks = [_INTS([start + n // 2 + n % 2 * LANES for n in range(LANES)]) for start in (0, half)]
        for _ in range(4):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [self.builder.shuffle_vector(*pair, mask) for pair in pairs for mask in masks]
        return rows


def _draw_batch(typing: Any, space: Any, word_topics: Any, alpha: Any, beta: Any, smoothing: Any) -> Any:
    """For 16 tokens, draw k in proportion to (n_dk + α_k) (n_wk + β) / (n_k + `smoothing`), into `drawn`.

    Topic k lies in lane k mod 16 of block k // 16. A token's first uniform picks a lane by the lanes' totals,
    and its second a block by a binary search in that lane's running `sums`. Neither step has a branch.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kinds = *signature.args[0], *signature.args[1:3]
        values = *cgutils.unpack_tuple(builder, arguments[0]), *arguments[1:3]
        *own, word_topics, alpha = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(kinds, values, strict=True)
        )
        space, emit = Workspace(*own), _Vectors(builder)
        beta, smoothing = map(emit.spread, arguments[3:])
        n_blocks = builder.udiv(builder.trunc(alpha.nitems, _INT), _INT(LANES))

        running = [cgutils.alloca_once_value(builder, _FLOATS(None)) for _ in range(LANES)]
        with cgutils.for_range(builder, n_blocks) as loop:
            block = loop.index
            scale = builder.fdiv(_FLOATS(1.0), builder.fadd(emit.counts(space.totals, block), smoothing))
            scaled_alpha = builder.fmul(emit.floats(alpha, block), scale)
            for token, so_far in zip(map(_INT, range(LANES)), running, strict=True):
                in_document = emit.counts(space.in_documents, block, emit.value(space.document_rows, token))
                of_word = emit.counts(word_topics, block, emit.value(space.word_rows, token))
                document_part = emit.multiply_add(in_document, scale, scaled_alpha)
                sums = emit.multiply_add(document_part, builder.fadd(of_word, beta), builder.load(so_far))
                builder.store(sums, so_far)
                place = builder.add(builder.mul(block, _INT(LANES)), token)
                builder.store(sums, emit.address(space.sums, place, _FLOATS), align=4)

        # From here on, a vector has one value for each token.
        lane_totals = emit.transposed([builder.load(so_far) for so_far in running])
        *bounds, whole = accumulate(lane_totals, builder.fadd)
        target = builder.fmul(emit.floats(space.uniforms, _INT(0)), whole)
        lane, lane_total = _INTS(None), lane_totals[0]
        for number, bound in enumerate(bounds, 1):
            passed = builder.fcmp_ordered("<", bound, target)
            lane = builder.select(passed, _INTS(number), lane)
            lane_total = builder.select(passed, lane_totals[number], lane_total)

        target = builder.fmul(emit.floats(space.uniforms, _INT(1)), lane_total)
        in_first_block = builder.add(lane, _INTS(list(range(0, LANES**2, LANES))))
        lowest, left = (cgutils.alloca_once_value(builder, first) for first in (_INTS(None), n_blocks))
        halvings = builder.sub(_INT(32), builder.ctlz(builder.sub(n_blocks, _INT(1)), cgutils.false_bit))
        with cgutils.for_range(builder, halvings):
            half = builder.lshr(builder.load(left), _INT(1))
            builder.store(builder.sub(builder.load(left), half), left)
            middle = builder.add(builder.load(lowest), emit.spread(half))
            before = builder.add(in_first_block, builder.mul(builder.sub(middle, _INTS(1)), _INTS(LANES**2)))
            passed = builder.fcmp_ordered("<", emit.gather(space.sums, before), target)
            builder.store(builder.select(passed, middle, builder.load(lowest)), lowest)
        topics = builder.add(builder.mul(builder.load(lowest), _INTS(LANES)), lane)
        builder.store(topics, emit.address(space.drawn, _INT(0), _INTS), align=4)

    return types.void(space, word_topics, alpha, types.float32, types.float32), generate


draw_batch: Any = intrinsic(_draw_batch)  # Kernels call it without `typing`.


@kernel(inline="always")
def _uniforms(counter: np.uint64) -> tuple[np.float32, np.float32]:
    """Two numbers in (0, 1), from SplitMix64's output at this step."""
    bits = counter * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    high = np.int32((bits >> np.uint64(40)) | np.uint64(1))
    low = np.int32((bits & np.uint64(0xFFFFFF)) | np.uint64(1))
    return np.float32(high) * np.float32(2.0**-24), np.float32(low) * np.float32(2.0**-24)


@kernel(_nrt=False)  # It allocates nothing, so its array views need no reference counts.
def sweep_tokens(
    space: Workspace,
    chunks: np.ndarray,
    document_rows: np.ndarray,
    word_rows: np.ndarray,
    topics: np.ndarray,
    word_topics: np.ndarray,
    alpha: np.ndarray,
    beta: np.float32,
    smoothing: np.float32,
    learns: bool,
    seeds: np.ndarray,
) -> None:
    """Redraw each token's topic with p(k) ∝ (n_dk + α_k) (n_wk + β) / (n_k + Vβ), the token left out.

    One draw after another would each wait for the last one's n_k. So up to 16 tokens, from far apart in a
    chunk, leave the counts together and are redrawn together. In a chunk of up to 32 tokens, each goes alone.

    A row of `chunks` has the bounds of some whole documents, and then of those tokens among them to redraw.
    `document_rows` and `word_rows` give where each token's counts start in the flat tables. Unless the chain
    `learns`, the topics' counts stay as they are. There is one sweep for each seed.
    """
    in_documents, totals, lanes = space.in_documents, space.totals, np.uint64(LANES)
    for counter in seeds:
        for chunk in range(len(chunks)):
            whole = range(chunks[chunk, 0], chunks[chunk, 1])
            start, stop = chunks[chunk, 2], chunks[chunk, 3]
            for token in whole:
                in_documents[document_rows[token] + topics[token]] += 1
            stride = max((stop - start + lanes - np.uint64(1)) // lanes, np.uint64(_LEAST_STRIDE))
            for first in range(start, min(start + stride, stop)):
                batch = range((stop - first + stride - np.uint64(1)) // stride)
                for lane in batch:
                    place = first + lane * stride
                    document, word, old = document_rows[place], word_rows[place], topics[place]
                    space.document_rows[lane], space.word_rows[lane] = document, word
                    in_documents[document + old] -= 1
                    word_topics[word + old] -= learns
                    totals[old] -= learns
                for lane in range(lanes):
                    space.uniforms[lane], space.uniforms[lanes + lane] = _uniforms(counter + lane)
                counter += lanes
                draw_batch(space, word_topics, alpha, beta, smoothing)
                for lane in batch:
                    topics[first + lane * stride] = new = space.drawn[lane]
                    in_documents[space.document_rows[lane] + new] += 1
                    word_topics[space.word_rows[lane] + new] += learns
                    totals[new] += learns
            for token in whole:
                in_documents[document_rows[token] + topics[token]] = 0
