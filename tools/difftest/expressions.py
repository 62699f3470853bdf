"""Random array expressions whose values do not depend on the order of evaluation.

Data are small whole numbers, and each expression carries a bound on its size, so
that real arithmetic stays exact.
"""

import random
from dataclasses import dataclass, field

# The names of a program's extents, one for each dimension.
Shape = tuple[str, ...]
EXTENTS = ("m", "n", "k")
LARGEST_VALUE = 4
# Times the largest number of elements, this is still exact in real(4).
LARGEST_TERM = 100


@dataclass
class Variable:
    name: str
    type: str
    shape: Shape
    # A padded array has extents 2e+2, and is used through sections.
    padded: bool
    lower_bound: int
    attribute: str

    def bounds(self) -> str:
        sizes = [f"2*{e}+2" if self.padded else e for e in self.shape]
        return ",".join(f"{self.lower_bound}:{s}+({self.lower_bound - 1})" for s in sizes)


@dataclass
class Expressions:
    rng: random.Random
    type: str
    variables: list[Variable] = field(default_factory=list)

    @property
    def is_integer(self) -> bool:
        return self.type.startswith("integer")

    @property
    def is_ordered(self) -> bool:
        return not self.type.startswith("complex")

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def convert(self, text: str) -> str:
        if self.is_integer:
            return f"int({text},wp)"
        return f"real({text},wp)" if self.is_ordered else f"cmplx({text},kind=wp)"

    def shape(self, rank: int = 0) -> Shape:
        rank = rank or self.rng.choice([1, 1, 2, 2, 2, 3])
        # Only k is always small, so a third dimension has to be k.
        extents = [self.rng.choice(EXTENTS[:2]) for _ in range(min(rank, 2))]
        if rank == 3:
            extents.insert(self.rng.randrange(3), "k")
        return tuple(extents)

    def variable(self, shape: Shape, type_: str = "") -> Variable:
        type_ = type_ or self.type
        known = [v for v in self.variables if (v.shape, v.type) == (shape, type_)]
        if len(known) < 3 and self.chance(1 / (1 + len(known))):
            attribute = self.rng.choice(["allocatable", "allocatable", "pointer", "target", ""])
            name = f"v{len(self.variables)}"
            bound = self.rng.choice([1, 1, 0, -3])
            known = [Variable(name, type_, shape, self.chance(0.4), bound, attribute)]
            self.variables += known
        return self.rng.choice(known)

    def designator(self, shape: Shape, type_: str = "") -> str:
        if len(shape) == 1 and self.chance(0.15):
            matrix = self.variable((*shape, *shape), type_)
            if matrix.padded:
                line = [self.triplet(matrix, shape[0]), str(matrix.lower_bound + self.chance(0.5))]
                self.rng.shuffle(line)
                return f"{matrix.name}({','.join(line)})"
        variable = self.variable(shape, type_)
        if not variable.padded:
            return variable.name
        return f"{variable.name}({','.join(self.triplet(variable, e) for e in shape)})"

    def triplet(self, variable: Variable, extent: str) -> str:
        first = variable.lower_bound + self.rng.randrange(3)
        step = self.rng.choice([1, 1, 1, 1, 2, -1])
        last = f"{first}+{abs(step)}*({extent}-1)"
        return f"{first}:{last}:{step}" if step > 0 else f"{last}:{first}:-1"

    def scalar(self) -> str:
        return self.rng.choice(["s", self.convert(str(self.rng.randint(-3, 3)))])

    def shifted(self, text: str, shape: Shape, boundary: str) -> str:
        amount = self.rng.choice(["1", "-1", "2", "-5", "k", "-m", "n+1"])
        dim = self.rng.randint(1, len(shape))
        if self.chance(0.6):
            return f"cshift({text},{amount},{dim})"
        return f"eoshift({text},{amount},{f'{boundary},' if self.chance(0.5) else ''}dim={dim})"

    def mask(self, shape: Shape, depth: int) -> str:
        choice = self.rng.randrange(7) if depth > 0 else self.rng.randrange(3)
        if choice == 0:
            return self.designator(shape, self.rng.choice(["logical", "logical", "logical(1)"]))
        if choice == 3:
            operator = self.rng.choice([".and.", ".or.", ".neqv."])
            return f"({self.mask(shape, depth - 1)} {operator} {self.mask(shape, depth - 1)})"
        if choice == 4:
            return f"(.not. {self.mask(shape, depth - 1)})"
        if choice == 5:
            return self.shifted(f"logical({self.mask(shape, depth - 1)},4)", shape, ".true.")
        operator = self.rng.choice(
            ["==", "/=", "<", ">=", ">"] if self.is_ordered else ["==", "/="]
        )
        other = self.scalar() if self.chance(0.5) else self.array(shape, depth - 1)[0]
        return f"({self.array(shape, depth - 1)[0]} {operator} {other})"

    def array(self, shape: Shape, depth: int) -> tuple[str, int]:
        """An expression, and a bound on its elements."""
        if depth > 0 and self.chance(0.85):
            for _ in range(10):
                make = self.rng.choice([self.arithmetic] * 3 + [self.rearranged] * 2 + [self.other])
                result = make(shape, depth - 1)
                if result and result[1] <= LARGEST_TERM:
                    return result
        return self.designator(shape), LARGEST_VALUE

    def arithmetic(self, shape: Shape, depth: int) -> tuple[str, int] | None:
        x, x_bound = self.array(shape, depth)
        y, y_bound = (self.scalar(), 4) if self.chance(0.3) else self.array(shape, depth)
        either = max(x_bound, y_bound)
        options = [
            (f"({x} + {y})", x_bound + y_bound),
            (f"({y} - {x})", x_bound + y_bound),
            (f"({x} * {y})", x_bound * y_bound * (1 if self.is_ordered else 2)),
            (f"(-{x})", x_bound),
            (f"merge({x},{y},{self.mask(shape, depth)})", either),
        ]
        if self.is_ordered:
            options += [(f"max({x},{y})", either), (f"abs({x})", x_bound)]
            options += [(f"clip({x},{y})", 2 * either)]
        else:
            options += [(f"conjg({x})", x_bound)]
        if self.is_integer:
            options += [(f"({x} / max(abs({y}),1_wp))", x_bound), (f"ieor({x},{y})", 2 * either)]
        return self.rng.choice(options)

    def rearranged(self, shape: Shape, depth: int) -> tuple[str, int] | None:
        choice = self.rng.randrange(5)
        if choice == 0 and len(shape) == 2:
            x, bound = self.array(shape[::-1], depth)
            return f"transpose({x})", bound
        if choice == 1 and len(shape) > 1:
            dim = self.rng.randrange(len(shape))
            x, bound = self.array(shape[:dim] + shape[dim + 1 :], depth)
            return f"spread({x},{dim + 1},{shape[dim]})", bound
        if choice == 2:
            x, bound = self.array(shape[::-1], depth)
            return f"reshape({x},[{','.join(shape)}])", bound
        x, bound = self.array(shape, depth)
        return self.shifted(x, shape, self.scalar()), max(bound, LARGEST_VALUE)

    def other(self, shape: Shape, depth: int) -> tuple[str, int] | None:
        choice = self.rng.randrange(5)
        if choice == 0 and len(shape) == 1:
            return f"[({self.convert('mod(i*i+k,5)-2')}, i=1,{shape[0]})]", 2
        if choice == 1 and len(shape) == 1:
            source = self.variable(shape)
            subscripts = f"[({source.lower_bound}+mod(7*i,{shape[0]}), i=1,{shape[0]})]"
            return f"{source.name}({subscripts})", LARGEST_VALUE
        if choice == 2:
            x, bound = self.array(shape, depth)
            mask = self.mask(shape, 0)
            field_, other = self.array(shape, 0)
            return f"unpack(pack({x},{mask}),{mask},{field_})", max(bound, other)
        if choice == 3 and len(shape) < 3 and "k" not in shape:
            dim = self.rng.randrange(len(shape) + 1)
            x, bound = self.array((*shape[:dim], "k", *shape[dim:]), depth)
            return f"sum({x},{dim + 1})", 5 * bound
        return None
