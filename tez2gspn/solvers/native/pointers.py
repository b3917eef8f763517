"""How Numba sees a kernel's arguments: as pointers into one table of addresses and lengths.

Numba's own arrays are seven words each, count references and test for negative indexes. A kernel
that hands twenty of them to all its parts pays dearly for that, in running and in compiling.

Each field and each kind of number is also tagged as memory of its own, so that LLVM can keep values
in registers. So no two arguments may be views of one buffer with different types.
"""

import operator
from abc import abstractmethod
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)


class Array(types.Type):
    """Points at an array's address, which its length and the room for a bad index follow."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = _kind_of(dtype)
        super().__init__(f"Array{self.dtype._code}")


class Composite(types.Type):
    """Points at something with named parts. `members` has each one's type and position."""

    members: dict[Any, tuple[Any, int]]

    @abstractmethod
    def member(self, context: Any, builder: Any, pointer: Any, name: Any) -> Any:
        """Emit the code that reads one."""


class Struct(Composite):
    """Points at a record. A member's position is in bytes."""

    def __init__(self, dtype: Any) -> None:
        self.size = dtype.itemsize
        self.members = {
            name: (numba.from_dtype(kind), at) for name, (kind, at) in dtype.fields.items()
        }
        super().__init__(f"Struct{numba.from_dtype(dtype)._code}")

    def member(self, context: Any, builder: Any, record: Any, name: Any) -> Any:
        return _tagged(builder.load(self.address(context, builder, record, name)), f"{self}.{name}")

    def address(self, context: Any, builder: Any, record: Any, name: str) -> Any:
        kind, offset = self.members[name]
        address = builder.gep(record, [_WORD(offset)], inbounds=True)
        return builder.bitcast(address, context.get_data_type(kind).as_pointer())


def _kind_of(dtype: Any) -> Any:
    return Struct(dtype) if dtype.fields else numba.from_dtype(dtype)


class Group(Composite):
    """Points at the words of a tuple. A member's position is its first word."""

    def __init__(self, layout: dict[Any, Any]) -> None:
        self.members = {}
        self.words = 0
        kind: Any
        for name, part in layout.items():
            if isinstance(part, dict):
                kind = Group(part)
            elif part:
                kind = Array(part[0]) if part[1] else _kind_of(part[0])
            else:
                kind = types.int64
            self.members[name] = kind, self.words
            self.words += kind.words if isinstance(kind, Group) else 3
        super().__init__(f"Group{id(self)}")

    def member(self, context: Any, builder: Any, words: Any, name: Any) -> Any:
        kind, first = self.members[name]
        if isinstance(kind, Group | Array):
            return builder.gep(words, [_WORD(first)])
        word = _word(builder, words, first)
        is_record = isinstance(kind, Struct)
        return builder.inttoptr(word, context.get_value_type(kind)) if is_record else word


@register_model(Array)
@register_model(Group)
class _Words(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@register_model(Struct)
class _Bytes(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _BYTE.as_pointer())


@infer_getattr
class _TypeOfMember(AttributeTemplate):
    key = Composite

    def generic_resolve(self, whole: Composite, name: str) -> Any:
        return whole.members[name][0] if name in whole.members else None


@lower_getattr_generic(Composite)
def _member(context: Any, builder: Any, whole: Composite, pointer: Any, name: str) -> Any:
    return whole.member(context, builder, pointer, name)


@lower_setattr_generic(Struct)
def _set_member(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    struct, given = signature.args
    value = context.cast(builder, arguments[1], given, struct.members[name][0])
    store = builder.store(value, struct.address(context, builder, arguments[0], name))
    _tagged(store, f"{struct}.{name}")


@type_callable(operator.getitem)
def _type_of_item(_: Any) -> Any:
    return lambda array, index: array.dtype if isinstance(array, Array) else None


@lower_builtin(operator.getitem, Array, types.Integer)
def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _address(context, builder, signature, arguments)
    if isinstance(kind := signature.return_type, Struct):
        return address
    load = builder.load(address)
    if kind != types.uint8:  # a byte may be a flag that another thread sets
        _tagged(load, str(kind))
    return context.data_model_manager[kind].from_data(builder, load)


@type_callable(operator.setitem)
def _type_of_assignment(_: Any) -> Any:
    return lambda array, index, value: types.none if isinstance(array, Array) else None


@lower_builtin(operator.setitem, Array, types.Integer, types.Any)
def _assign(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    dtype = signature.args[0].dtype
    value = context.cast(builder, arguments[2], signature.args[2], dtype)
    value = context.get_value_as_data(builder, dtype, value)
    _tagged(builder.store(value, _address(context, builder, signature, arguments)), str(dtype))
    return context.get_dummy_value()


@type_callable(len)
def _type_of_length(_: Any) -> Any:
    return lambda array: types.int64 if isinstance(array, Array) else None


@lower_builtin(len, Array)
def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _word(builder, arguments[0], 1)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0].dtype
    item, size = (
        (_BYTE, kind.size) if isinstance(kind, Struct) else (context.get_data_type(kind), 1)
    )
    first = builder.inttoptr(_word(builder, arguments[0], 0), item.as_pointer())
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    if context.enable_boundscheck:
        length = _word(builder, arguments[0], 1)
        # Without its sign, a negative index is a huge one.
        with builder.if_then(builder.icmp_unsigned(">=", index, length), likely=False):
            builder.store(index, builder.gep(arguments[0], [_WORD(2)]))
            context.call_conv.return_user_exc(builder, IndexError, ())
    return builder.gep(first, [builder.mul(index, _WORD(size), flags=["nsw"])], inbounds=True)


def _tagged(access: Any, name: str) -> Any:
    """Tell LLVM that only a store with this name can change what a load with it gives."""
    node, zero = access.module.add_metadata, _WORD(0)
    kind = node([name, node(["tez2gspn"]), zero])
    access.set_metadata("tbaa", node([kind, kind, zero]))
    return access


def _word(builder: Any, words: Any, index: int) -> Any:
    word = builder.load(builder.gep(words, [_WORD(index)]))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))  # no store can change it
    return word
