"""State as one block of bytes, a row per network, with fields read by name.

A subclass of `Row` declares the fields. In Python, `State(block).energy_j` is a view shaped
(n_envs, n_nodes), and `state[e].energy_j` is one network's. In a kernel the same names work on
a bare pointer to the row, so a whole network is one argument, one compilation serves every
size, and copying the block copies the simulation exactly.

A row starts with its scalars and the offset of each array. The arrays follow.
"""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, models, overload, register_model
from numba.np.arrayobj import populate_array
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

_SLOT_BYTES = 8
_LINE_BYTES = 64


@dataclass
class _Field:
    dtype: np.dtype[Any]
    shape: tuple[int | str, ...] = ()
    constant: bool = False
    name: str = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, row: Row | None, owner: type) -> Any:
        return self if row is None else row.records[self.name][()]

    def __set__(self, row: Row, value: Any) -> None:
        row.records[self.name] = value


def setting(dtype: DTypeLike = np.float64) -> Any:
    """Declare a number of a `Network` that is fixed when the environment is made.

    Args:
        dtype: Its NumPy type.

    Returns:
        The field. The config's `settings()` must give its value.

    Example:
        >>> class Net(Network):
        ...     watch_j: float = setting()
    """
    return _Field(np.dtype(dtype), constant=True)


def scalar(dtype: DTypeLike = np.float64) -> Any:
    """Declare a number of a `Network` that kernels change.

    Args:
        dtype: Its NumPy type.

    Returns:
        The field. It keeps its value from one episode to the next, unless `begin` sets it.

    Example:
        >>> class Net(Network):
        ...     delivered: int = scalar(np.int64)
    """
    return _Field(np.dtype(dtype))


def array(dtype: DTypeLike, *shape: int | str) -> Any:
    """Declare an array of a `Network`.

    Args:
        dtype: Its NumPy type.
        *shape: Each extent, as a number or as the name of an int64 setting.

    Returns:
        The field. It keeps its values from one episode to the next, unless `begin` sets them.

    Example:
        >>> class Net(Network):
        ...     awake: Array = array(np.bool_, "n_nodes")
    """
    return _Field(np.dtype(dtype), shape)


class Row:
    """Named views of a block of rows, or of a single row."""

    fields: ClassVar[dict[str, _Field]] = {}
    size_names: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        own = {name: field for name, field in vars(cls).items() if isinstance(field, _Field)}
        inherited = [vars(base).get("fields", {}) for base in reversed(cls.__mro__[1:])]
        cls.fields = {name: field for fields in (*inherited, own) for name, field in fields.items()}
        extents = (extent for field in cls.fields.values() for extent in field.shape)
        cls.size_names = tuple({extent: 0 for extent in extents if isinstance(extent, str)})

    def __init__(self, block: Array, dtype: np.dtype[Any] | None = None) -> None:
        if dtype is None:
            slots = block.reshape(-1)[: len(self.fields) * _SLOT_BYTES].view(np.int64)
            sizes = tuple(int(slots[self.header_slot(name)]) for name in self.size_names)
            dtype = _row_dtype(type(self), sizes)
        self.block = block
        self.records = block.view(dtype)[..., 0]

    @classmethod
    def header_slot(cls, name: str) -> int:
        """Which slot of the header holds this scalar, or this array's offset."""
        return list(cls.fields).index(name)

    @classmethod
    def allocate(cls, n_rows: int, values: Mapping[str, Any]) -> Self:
        """Rows of zeros, but for `values`, which must give every setting."""
        dtype = _row_dtype(cls, tuple(values[name] for name in cls.size_names))
        rows = cls(_aligned_zeros(n_rows, dtype.itemsize), dtype)
        for slot, (name, field) in enumerate(cls.fields.items()):
            if field.shape:
                rows.block.view(np.int64)[:, slot] = dtype.fields[name][1]  # type: ignore[index]
            if field.constant or name in values:
                rows.records[name] = values[name]
        return rows

    def word_spans(self, names: Iterable[str] | None) -> Array:
        """(count, 2): the 64-bit words of a row that hold the scalars and these arrays, or all."""
        fields: Any = self.records.dtype.fields
        spans = [(0, self.block.shape[-1] if names is None else len(self.fields) * _SLOT_BYTES)]
        spans += [(fields[n][1], fields[n][1] + fields[n][0].itemsize) for n in names or ()]
        return -(-np.array(spans) // _SLOT_BYTES)

    def repeated(self, count: int) -> Self:
        """A batch of copies of a single row."""
        block = _aligned_zeros(count, len(self.block))
        block[:] = self.block
        return type(self)(block, self.records.dtype)

    def __getitem__(self, index: int | slice) -> Self:
        return type(self)(self.block[index], self.records.dtype)

    def copy(self) -> Self:
        return type(self)(self.block.copy(), self.records.dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), self.block)


def _restore[R: Row](cls: type[R], block: Array) -> R:
    aligned = _aligned_zeros(*np.atleast_2d(block).shape).reshape(block.shape)
    aligned[:] = block
    return cls(aligned)


def _aligned_zeros(n_rows: int, row_bytes: int) -> Array:
    raw = np.zeros(n_rows * row_bytes + _LINE_BYTES, np.uint8)
    start = -raw.ctypes.data % _LINE_BYTES
    return raw[start : start + n_rows * row_bytes].reshape(n_rows, row_bytes)


def _row_dtype(cls: type[Row], sizes: tuple[int, ...]) -> np.dtype[Any]:
    extents: dict[int | str, Any] = dict(zip(cls.size_names, sizes, strict=True))
    formats = [
        np.dtype((field.dtype, tuple(extents.get(extent, extent) for extent in field.shape)))
        for field in cls.fields.values()
    ]
    offsets, end = [], len(formats) * _SLOT_BYTES
    for slot, (field, form) in enumerate(zip(cls.fields.values(), formats, strict=True)):
        end += -end % _LINE_BYTES
        offsets.append(end if field.shape else slot * _SLOT_BYTES)
        end += form.itemsize if field.shape else 0
    end += -end % _LINE_BYTES
    names = list(cls.fields)
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": end})


def row_reader[R: Row](cls: type[R]) -> Callable[[Array, int], R]:
    """A function `(block, index) -> row` that kernels can call."""

    def read(block: Array, index: int) -> R:
        return cls(block[index])

    @intrinsic
    def as_row(_: Any, row: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return context.make_array(row)(context, builder, args[0]).data

        return _RowType(cls)(row), build

    overload(read, strict=False)(lambda block, index: lambda block, index: as_row(block[index]))
    read.row_type = cls  # type: ignore[attr-defined]
    return read


class _RowType(types.Type):
    def __init__(self, layout: type[Row]) -> None:
        self.layout = layout
        super().__init__(f"Row[{layout.__module__}.{layout.__qualname__}]")


register_model(_RowType)(models.OpaqueModel)


def _numba_type(field: _Field) -> Any:
    item = from_dtype(field.dtype)
    return types.Array(item, len(field.shape), "C") if field.shape else item


@infer_getattr
class _RowAttributes(AttributeTemplate):
    key = _RowType

    def generic_resolve(self, row_type: _RowType, name: str) -> Any:
        field = row_type.layout.fields.get(name)
        return field and _numba_type(field)


def _slot_pointer(context: Any, builder: Any, layout: Any, row: Any, name: str, item: Any) -> Any:
    offset = layout.header_slot(name) * _SLOT_BYTES
    return builder.bitcast(
        cgutils.gep(builder, row, offset), context.get_data_type(item).as_pointer()
    )


@lower_getattr_generic(_RowType)
def _get_field(context: Any, builder: Any, row_type: _RowType, row: Any, name: str) -> Any:
    def load(name: str, item: Any, constant: bool = True) -> Any:
        value = builder.load(_slot_pointer(context, builder, row_type.layout, row, name, item))
        if constant:  # lets LLVM lift the load out of loops that write to the row
            value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return context.data_model_manager[item].from_data(builder, value)

    field = row_type.layout.fields[name]
    kind = _numba_type(field)
    if not field.shape:
        return load(name, kind, field.constant)

    number = functools.partial(context.get_constant, types.intp)
    shape = [load(n, types.int64) if isinstance(n, str) else number(n) for n in field.shape]
    strides = [number(field.dtype.itemsize)]
    for extent in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], extent))
    view = context.make_array(kind)(context, builder)
    data = builder.bitcast(builder.gep(row, [load(name, types.int64)]), view.data.type)
    populate_array(view, data, shape, strides, strides[-1], meminfo=None)
    return view._getvalue()


@lower_setattr_generic(_RowType)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    row_type, given = signature.args
    field = row_type.layout.fields[name]
    if field.constant or field.shape:
        raise TypeError(f"A kernel cannot assign to {name}: it is not a scalar")
    item = _numba_type(field)
    pointer = _slot_pointer(context, builder, row_type.layout, args[0], name, item)
    context.pack_value(builder, item, context.cast(builder, args[1], given, item), pointer)
