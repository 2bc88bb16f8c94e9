"""The compiled forms of vectors.py, as numba intrinsics. LLVM maps them to the instructions that the CPU has.

On a short row, LLVM's own vectoriser spends most of its time on the last few cells. So we read whole vectors from the
start of the row, and then one more vector that ends where the row ends. That last one may overlap the one before it.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from pla_flow.compiling import vectors
from pla_flow.compiling.vectors import LANES, STRIP

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_number = cgutils.intp_t


class _Row:
    def __init__(self, context: Any, builder: Any, kind: Any, array: Any, row: Any) -> None:
        self.context, self.builder, self.kind, self.row = context, builder, kind, row
        self.array = context.make_array(kind)(context, builder, array)

    def pointer(self, column: Any) -> Any:
        indices = [self.row, column][: self.kind.ndim]
        return cgutils.get_item_pointer(self.context, self.builder, self.kind, self.array, indices)

    def fetch(self, column: Any) -> None:
        pointer = self.builder.bitcast(self.pointer(column), cgutils.voidptr_t)
        _call(self.builder, "prefetch.p0", ir.VoidType(), [pointer, *map(cgutils.int32_t, (0, 3, 1))])

    def start_of_last_vector(self) -> Any:
        return self.builder.sub(self.builder.extract_value(self.array.shape, 1), _number(LANES))

    def load(self, start: Any) -> Any:
        stored = ir.VectorType(self.context.get_data_type(self.kind.dtype), LANES)
        loaded = self.builder.load(self.builder.bitcast(self.pointer(start), stored.as_pointer()), align=1)
        return loaded if self.kind.dtype == types.float64 else self.builder.fpext(loaded, _VECTOR)

    def store(self, start: Any, vector: Any) -> None:
        self.builder.store(vector, self.builder.bitcast(self.pointer(start), _VECTOR.as_pointer()), align=1)


def _call(builder: Any, name: str, result: Any, arguments: list[Any], **flags: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments, **flags)


def _in_every_lane(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _number(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


def _prefetch(typing_context: Any, array: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _Row(context, builder, array, values[0], values[1]).fetch(values[2])
        return context.get_dummy_value()

    return types.void(array, types.intp, types.intp), generate


def _sum(typing_context: Any, X: Any, i: Any, w: Any, coming: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row, next_row = (_Row(context, builder, X, values[0], values[at]) for at in (1, 3))
        weights = _Row(context, builder, w, values[2], _number(0))
        last = row.start_of_last_vector()

        def with_sizes(products: Any) -> tuple[Any, Any]:
            return products, _call(builder, f"fabs.v{LANES}f64", _VECTOR, [products])

        overlap = _in_every_lane(builder, builder.and_(builder.neg(last), _number(LANES - 1)))
        fresh = builder.icmp_signed(">=", overlap.type(list(range(LANES))), overlap)
        ending = builder.select(fresh, builder.fmul(row.load(last), weights.load(last)), _VECTOR(None))
        sums = [cgutils.alloca_once_value(builder, part) for part in with_sizes(ending)]
        with cgutils.for_range_slice(builder, _number(0), last, _number(LANES)) as (start, _):
            with builder.if_then(builder.icmp_signed(">=", next_row.row, _number(0))):
                next_row.fetch(start)
            for total, part in zip(sums, with_sizes(builder.fmul(row.load(start), weights.load(start))), strict=True):
                builder.store(builder.fadd(builder.load(total), part), total)
        name = f"vector.reduce.fadd.v{LANES}f64"
        zero = ir.DoubleType()(0)
        any_order = ("reassoc", "nsz")
        both = [_call(builder, name, zero.type, [zero, builder.load(total)], fastmath=any_order) for total in sums]
        return context.make_tuple(builder, signature.return_type, both)

    return types.UniTuple(types.float64, 2)(X, types.intp, w, types.intp), generate


def _add(typing_context: Any, X: Any, i: Any, w: Any, k: Any, step: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row = _Row(context, builder, X, *values[:2])
        weights = _Row(context, builder, w, *values[2:4])
        steps = _in_every_lane(builder, values[4])
        last = row.start_of_last_vector()

        def moved(start: Any) -> Any:
            return builder.fadd(weights.load(start), builder.fmul(steps, row.load(start)))

        ending = moved(last)  # uses the old weights, so that cells in the overlap are changed only once
        with cgutils.for_range_slice(builder, _number(0), last, _number(LANES)) as (start, _):
            weights.store(start, moved(start))
        weights.store(last, ending)
        return context.get_dummy_value()

    return types.void(X, types.intp, w, types.intp, types.float64), generate


def _tile(typing_context: Any, X: Any, four: Any, panel: Any, sums: Any, at: Any, distances: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = [_Row(context, builder, X, values[0], i) for i in cgutils.unpack_tuple(builder, values[1])]
        totals = [cgutils.alloca_once_value(builder, _VECTOR(None)) for _ in rows]
        with cgutils.for_range(builder, builder.extract_value(rows[0].array.shape, 1)) as loop:
            others = _Row(context, builder, panel, values[2], loop.index).load(_number(0))
            for row, total in zip(rows, totals, strict=True):
                one, two = _in_every_lane(builder, builder.load(row.pointer(loop.index))), others
                if distances != types.none:
                    one = two = builder.fsub(two, one)
                builder.store(builder.fadd(builder.load(total), builder.fmul(one, two)), total)
        line, start = cgutils.unpack_tuple(builder, values[4])
        for offset, total in enumerate(totals):
            into = _Row(context, builder, sums, values[3], builder.add(line, _number(offset)))
            into.store(start, builder.load(total))
        return context.get_dummy_value()

    return types.void(X, four, panel, sums, at, distances), generate


def _strip(typing_context: Any, features: Any, cells: Any, panel: Any, sums: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        line, start = cgutils.unpack_tuple(builder, values[4])
        into = _Row(context, builder, sums, values[3], line)
        lanes = [_number(lane) for lane in range(0, STRIP, LANES)]
        totals = [cgutils.alloca_once_value(builder, into.load(builder.add(start, lane))) for lane in lanes]
        with cgutils.for_range(builder, context.make_array(cells)(context, builder, values[1]).nitems) as loop:
            j = builder.load(_Row(context, builder, features, values[0], loop.index).pointer(None))
            cell = builder.load(_Row(context, builder, cells, values[1], loop.index).pointer(None))
            others = _Row(context, builder, panel, values[2], builder.zext(j, _number))
            for lane, total in zip(lanes, totals, strict=True):
                products = builder.fmul(_in_every_lane(builder, cell), others.load(lane))
                builder.store(builder.fadd(builder.load(total), products), total)
        for lane, total in zip(lanes, totals, strict=True):
            into.store(builder.add(start, lane), builder.load(total))
        return context.get_dummy_value()

    return types.void(features, cells, panel, sums, at), generate


_prefetching, _summing, _adding, _tiling, _striping = map(intrinsic, (_prefetch, _sum, _add, _tile, _strip))


def _fill_tile(X: Any, four: Any, panel: Any, sums: Any, at: Any, distances: Any) -> None:
    _tiling(X, four, panel, sums, at, distances)


def _add_strip(features: Any, cells: Any, panel: Any, sums: Any, at: Any) -> None:
    _striping(features, cells, panel, sums, at)


def _on_wide_rows(quick: Any, plain: Any) -> Any:
    return lambda X, *_: quick if X.layout == "C" and isinstance(X.dtype, types.Float) else plain


FOR: dict[Any, Any] = {
    vectors.prefetch: lambda *_: lambda array, row, column: _prefetching(array, row, column),
    vectors.sum_in_any_order: _on_wide_rows(
        lambda X, i, w, coming: _summing(X, i, w, coming), vectors.sum_in_any_order
    ),
    vectors.fill_tile: lambda *_: _fill_tile,
    vectors.add_strip: lambda *_: _add_strip,
    vectors.add_in_lanes: _on_wide_rows(lambda X, i, w, k, step: _adding(X, i, w, k, step), vectors.add_row),
}
