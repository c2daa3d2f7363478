"""Reading the MLIR modules that JAX compiles, and writing the one that XLA gets in their place."""

import math
from typing import Any

from jaxlib.mlir import ir

TARGET = "frit_program"  # the name of frit's handler in XLA

Pairs = tuple[tuple[int, int], ...]

_TYPED_FFI = 4  # the api_version of a custom call whose attributes are a dictionary


def name_of(module: Any) -> str:
    attributes = module.operation.attributes
    return str(ir.StringAttr(attributes["sym_name"]).value) if "sym_name" in attributes else "main"


def text_of(module: Any, *, locations: bool = False) -> bytes:
    return bytes(module.operation.get_asm(binary=True, enable_debug_info=locations))


def device_count(module: Any) -> int:
    attributes = module.operation.attributes
    names = [name for name in ("mhlo.num_partitions", "mhlo.num_replicas") if name in attributes]
    return math.prod(ir.IntegerAttr(attributes[name]).value for name in names)


def _main_of(module: Any) -> Any:
    return ir.SymbolTable(module.operation)["main"].operation


def _row_major(types: list[Any]) -> Any:
    ranks = (t.rank if isinstance(t, ir.RankedTensorType) else 0 for t in types)
    orders = (list(reversed(range(rank))) for rank in ranks)
    layouts = (f"dense<{order or ''}> : tensor<{len(order)}xindex>" for order in orders)
    return ir.Attribute.parse(f"[{', '.join(layouts)}]")


def donations(module: Any) -> Pairs:
    """Each argument whose memory JAX gave to a result, with that result."""
    main = _main_of(module)
    attributes = main.attributes["arg_attrs"] if "arg_attrs" in main.attributes else []  # noqa: SIM401
    return tuple(
        (index, ir.IntegerAttr(argument["tf.aliasing_output"]).value)
        for index, argument in enumerate(map(ir.DictAttr, attributes))
        if "tf.aliasing_output" in argument
    )


def _aliases(in_place: Pairs, result_count: int) -> Any:
    """Asks XLA for one buffer for each pair."""
    aliases = (
        f"#stablehlo.output_operand_alias<"
        f"output_tuple_indices = [{result if result_count > 1 else ''}], "
        f"operand_index = {argument}, operand_tuple_indices = []>"
        for argument, result in in_place
    )
    return ir.Attribute.parse(f"[{', '.join(aliases)}]")


def stand_in(module: Any, key: str, text: bytes, *, has_effects: bool, in_place: Pairs) -> Any:
    """A module with the same interface, whose `main` is one call to frit's handler."""
    main = _main_of(module)
    signature = ir.FunctionType(ir.TypeAttr(main.attributes["function_type"]).value)
    inputs, outputs = list(signature.inputs), list(signature.results)
    with module.context, ir.Location.unknown():
        call_attributes = {
            "call_target_name": ir.StringAttr.get(TARGET),
            "api_version": ir.IntegerAttr.get(ir.IntegerType.get_signless(32), _TYPED_FFI),
            "backend_config": ir.DictAttr.get(
                {"key": ir.StringAttr.get(key), "text": ir.StringAttr.get(text)}
            ),
            "has_side_effect": ir.BoolAttr.get(has_effects),
            "operand_layouts": _row_major(inputs),
            "result_layouts": _row_major(outputs),
            "output_operand_aliases": _aliases(in_place, len(outputs)),
        }
        result = ir.Module.create()
        for name in module.operation.attributes:
            result.operation.attributes[name] = module.operation.attributes[name]
        with ir.InsertionPoint(result.body):
            for op in module.body:
                if op.operation.name == "sdy.mesh":
                    op.operation.clone()
            main_attributes = {name: main.attributes[name] for name in main.attributes}
            function = ir.Operation.create("func.func", attributes=main_attributes, regions=1)
        block = function.regions[0].blocks.append(*inputs)
        with ir.InsertionPoint(block):
            call = ir.Operation.create(
                "stablehlo.custom_call", outputs, list(block.arguments), call_attributes
            )
            ir.Operation.create("func.return", operands=list(call.results))
    return result
