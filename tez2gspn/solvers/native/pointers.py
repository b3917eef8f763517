"""How Numba sees a kernel's arguments: as pointers into one table of addresses and lengths.

Numba's own arrays are seven words each, count references and test for negative indexes. A kernel
that hands twenty of them to all its parts pays dearly for that, in running and in compiling.
"""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

_WORD = ir.IntType(64)


class Array(types.Type):
    """Points at an array's address, which its length follows."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Array{dtype._code}")


class Group(types.Type):
    """Points at the words of a tuple. `members` has each one's type and first word."""

    def __init__(self, layout: dict[Any, Any]) -> None:
        self.members: dict[Any, tuple[Any, int]] = {}
        self.words = 0
        kind: Any
        for name, part in layout.items():
            if isinstance(part, dict):
                kind = Group(part)
            elif part:
                kind = Array(numba.from_dtype(part[0])) if part[1] else numba.from_dtype(part[0])
            else:
                kind = types.int64
            self.members[name] = kind, self.words
            self.words += kind.words if isinstance(kind, Group) else 2
        super().__init__(f"Group{id(self)}")

    def member(self, context: Any, builder: Any, words: Any, name: Any) -> Any:
        kind, first = self.members[name]
        if isinstance(kind, Group | Array):
            return builder.gep(words, [_WORD(first)])
        word = _word(builder, words, first)
        is_record = isinstance(kind, types.Record)
        return builder.inttoptr(word, context.get_value_type(kind)) if is_record else word


@register_model(Array)
@register_model(Group)
class _Words(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@infer_getattr
class _TypeOfMember(AttributeTemplate):
    key = Group

    def generic_resolve(self, group: Group, name: str) -> Any:
        return group.members[name][0] if name in group.members else None


@lower_getattr_generic(Group)
def _member(context: Any, builder: Any, group: Group, words: Any, name: str) -> Any:
    return group.member(context, builder, words, name)


@type_callable(operator.getitem)
def _type_of_item(_: Any) -> Any:
    return lambda array, index: array.dtype if isinstance(array, Array) else None


@lower_builtin(operator.getitem, Array, types.Integer)
def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _address(context, builder, signature, arguments)
    return context.unpack_value(builder, signature.return_type, address)


@type_callable(operator.setitem)
def _type_of_assignment(_: Any) -> Any:
    return lambda array, index, value: types.none if isinstance(array, Array) else None


@lower_builtin(operator.setitem, Array, types.Integer, types.Any)
def _assign(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    dtype = signature.args[0].dtype
    value = context.cast(builder, arguments[2], signature.args[2], dtype)
    context.pack_value(builder, dtype, value, _address(context, builder, signature, arguments))
    return context.get_dummy_value()


@type_callable(len)
def _type_of_length(_: Any) -> Any:
    return lambda array: types.int64 if isinstance(array, Array) else None


@lower_builtin(len, Array)
def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _word(builder, arguments[0], 1)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    item = context.get_data_type(signature.args[0].dtype)
    first = builder.inttoptr(_word(builder, arguments[0], 0), item.as_pointer())
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.gep(first, [index], inbounds=True)


def _word(builder: Any, words: Any, index: int) -> Any:
    word = builder.load(builder.gep(words, [_WORD(index)]))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))  # no store can change it
    return word
