"""The compiled forms of vectors.py, as numba intrinsics. LLVM maps them to whatever the CPU has."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from pla_flow_plugins.loops import vectors
from pla_flow_plugins.loops.vectors import LANES

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_ANY_ORDER = ("reassoc", "contract", "nsz")


def _pointer(context: Any, builder: Any, array: Any, value: Any, indices: list[Any]) -> Any:
    made = context.make_array(array)(context, builder, value)
    return cgutils.get_item_pointer(context, builder, array, made, indices[: array.ndim])


def _call(builder: Any, name: str, result: Any, arguments: list[Any], **flags: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments, **flags)


def _fetch(builder: Any, pointer: Any) -> None:
    for_reading = map(cgutils.int32_t, (0, 3, 1))
    _call(builder, "prefetch.p0", ir.VoidType(), [builder.bitcast(pointer, cgutils.voidptr_t), *for_reading])


def _prefetch(typing_context: Any, array: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _fetch(builder, _pointer(context, builder, array, values[0], list(values[1:])))
        return context.get_dummy_value()

    return types.void(array, types.intp, types.intp), generate


def _sum(typing_context: Any, X: Any, i: Any, w: Any, coming: Any) -> Any:
    """LLVM's own vectoriser spends longer on a short row's leftovers than on the row, so this has none."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = cgutils.intp_t
        sums = [cgutils.alloca_once(builder, _VECTOR) for _ in range(2)]

        def lanes(array: Any, value: Any, row: Any, start: Any) -> Any:
            kind = ir.VectorType(context.get_data_type(array.dtype), LANES)
            pointer = builder.bitcast(_pointer(context, builder, array, value, [row, start]), kind.as_pointer())
            loaded = builder.load(pointer, align=1)
            return loaded if array.dtype == types.float64 else builder.fpext(loaded, _VECTOR)

        def products(start: Any) -> Any:
            return builder.fmul(lanes(X, values[0], values[1], start), lanes(w, values[2], number(0), start))

        def with_sizes(vector: Any) -> tuple[Any, Any]:
            return vector, _call(builder, f"fabs.v{LANES}f64", _VECTOR, [vector])

        # The row's last lanes come first, less those that the whole vectors before them will cover.
        last = builder.sub(
            builder.extract_value(context.make_array(X)(context, builder, values[0]).shape, 1), number(LANES)
        )
        covered = builder.insert_element(
            ir.VectorType(number, LANES)(None), builder.and_(builder.neg(last), number(LANES - 1)), number(0)
        )
        covered = builder.shuffle_vector(covered, covered, ir.VectorType(cgutils.int32_t, LANES)(None))
        fresh = builder.icmp_signed(">=", covered.type(list(range(LANES))), covered)
        for total, part in zip(sums, with_sizes(builder.select(fresh, products(last), _VECTOR(None))), strict=True):
            builder.store(part, total)
        with cgutils.for_range_slice(builder, number(0), last, number(LANES)) as (start, _):
            with builder.if_then(builder.icmp_signed(">=", values[3], number(0))):
                _fetch(builder, _pointer(context, builder, X, values[0], [values[3], start]))
            for total, part in zip(sums, with_sizes(products(start)), strict=True):
                builder.store(builder.fadd(builder.load(total), part), total)
        name, zero = f"vector.reduce.fadd.v{LANES}f64", ir.DoubleType()(0)
        both = [_call(builder, name, zero.type, [zero, builder.load(total)], fastmath=_ANY_ORDER) for total in sums]
        return context.make_tuple(builder, signature.return_type, both)

    return types.UniTuple(types.float64, 2)(X, types.intp, w, types.intp), generate


_prefetch_instruction, _sum_instructions = intrinsic(_prefetch), intrinsic(_sum)


def _choose_sum(X: Any, i: Any, w: Any, coming: Any) -> Any:
    if X.layout == "C" and isinstance(X.dtype, types.Float):
        return lambda X, i, w, coming: _sum_instructions(X, i, w, coming)
    return vectors.sum_in_any_order


FOR: dict[Any, Any] = {
    vectors.prefetch: lambda *_: lambda array, row, column: _prefetch_instruction(array, row, column),
    vectors.sum_in_any_order: _choose_sum,
}
