"""The types of the language. A type is a name and the axes of its arrays."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Type:
    """Axes are named by size words: S for states, A for actions, T for steps. Only numeric types do arithmetic."""

    name: str
    axes: tuple[str, ...] = ()
    numeric: bool = True

    def broadcasts_to(self, other: "Type") -> bool:
        if self == other:
            return True
        return self.numeric and other.numeric and other != INTEGER and axis_positions(self.axes, other.axes) is not None

    @property
    def with_article(self) -> str:
        return f"{'an' if self.name[0] in 'aeiou' else 'a'} {self.name}"


INTEGER = Type("integer")
SCALAR = Type("number")
VECTOR = Type("vector", ("S",))
TABLE = Type("table", ("S", "A"))
MATRIX = Type("matrix", ("S", "S"))
POLICY = Type("policy", ("S", "A"), numeric=False)
SEQUENCE = Type("sequence", ("T",))
VECTORS = Type("sequence of vectors", ("T", "S"))
TABLES = Type("sequence of tables", ("T", "S", "A"))
POLICIES = Type("sequence of policies", ("T", "S", "A"), numeric=False)


def axis_positions(axes: tuple[str, ...], within: tuple[str, ...]) -> list[int] | None:
    """Where `axes` stand, in order, among `within`; None if they do not."""
    positions: list[int] = []
    for axis in axes:
        start = positions[-1] + 1 if positions else 0
        if axis not in within[start:]:
            return None
        positions.append(within.index(axis, start))
    return positions


def join(*types: Type) -> Type | None:
    """The one of the types to which all broadcast, if there is one."""
    return next((wide for wide in types if all(narrow.broadcasts_to(wide) for narrow in types)), None)
