"""Writes the Fortran that every compiler builds.

The kernels get a file of their own, so no compiler sees their sizes. Inputs are
small whole numbers, so every order of evaluation gives the same result.
"""

from pathlib import Path

from rows import TYPES, Kernel, Row

Variant = tuple[Kernel, str]

MAIN = """\
program bench
  use timing
  implicit none
  character(64) :: line
  integer :: variant, m, n, k
  call get_command_argument(1, line)
  read (line, *) variant, m, n, k
  select case (variant)
{cases}
  end select
end program
"""

RUNNER = """\
subroutine run_{number}(m, n, k)
  use timing
  implicit none
  integer :: m, n, k, i, j, l
{declarations}
{setup}
  saved = r
  do while (next_batch())
    do i = 1, batch_calls
      call kernel_{number}(m, n, k, {names})
    end do
  end do
  r = saved
  call kernel_{number}(m, n, k, {names})
  call report(cmplx({sample}, kind=8))
end subroutine
"""

KERNEL = """\
subroutine kernel_{number}(m, n, k, {names})
  implicit none
  integer, intent(in) :: m, n, k
{declarations}
{statement}
{procedures}
end subroutine
"""


def variants_of(rows: list[Row]) -> list[Variant]:
    return list(dict.fromkeys((row.kernel, row.type) for row in rows))


def _name(variable: str) -> str:
    return variable.partition("(")[0]


def _type(variable: str, element: str) -> str:
    if variable.startswith("mask"):
        return "logical"
    return "integer" if variable.startswith("index") else TYPES[element]


def _declare_allocatable(variable: str, element: str) -> str:
    rank = variable.count(",") + 1 if "(" in variable else 0
    shape = f"({','.join(':' * rank)})" if rank else ""
    return f"  {_type(variable, element)}, allocatable :: {_name(variable)}{shape}"


def _set_up(variable: str, kernel: Kernel, element: str) -> str:
    name = _name(variable)
    value = "2 * below(2) - 1" if kernel.signs_only else "below(9) - 4"
    if name.startswith("mask"):
        value = "below(2) == 0"
    elif name.startswith("index"):
        value = "1 + below(m)"
    elif element.startswith("c"):
        value = "cmplx(below(9) - 4, below(9) - 4)"
    subscripts = "ijl"[: variable.count(",") + 1] if "(" in variable else ""
    lines = [f"{name}({','.join(subscripts)}) = {value}" if subscripts else f"{name} = {value}"]
    for dim, index in enumerate(subscripts, 1):
        lines = [f"do {index} = 1, size({name}, {dim})", *lines, "end do"]
    return "\n".join(f"  {line}" for line in [f"allocate ({variable})", *lines])


def _sample(result: str) -> str:
    """Up to about 100,000 elements of `r`, which keeps the checksum quick."""
    if "(" not in result:
        return "[r]"
    return "[r(:, ::1 + size(r) / 100003)]" if "," in result else "r(::1 + size(r) / 100003)"


def write_sources(variants: list[Variant], directory: Path) -> None:
    kernels, runners, cases = [], [], []
    for number, (kernel, element) in enumerate(variants):
        variables = kernel.variables.split()
        names = ", ".join(map(_name, variables))
        dummies = [f"  {_type(v, element)} :: {v}" for v in variables]
        kernels.append(
            KERNEL.format(
                number=number,
                names=names,
                declarations="\n".join([*dummies, "  integer :: i, j", kernel.declarations]),
                statement=kernel.statement,
                procedures=f"contains\n{kernel.procedures}" if kernel.procedures else "",
            )
        )
        saved = "saved" + variables[0].removeprefix("r")
        runners.append(
            RUNNER.format(
                number=number,
                names=names,
                declarations="\n".join(
                    _declare_allocatable(v, element) for v in [*variables, saved]
                ),
                sample=_sample(variables[0]),
                setup="\n".join(_set_up(v, kernel, element) for v in variables),
            )
        )
        cases.append(f"  case ({number})\n    call run_{number}(m, n, k)")
    timing = (Path(__file__).parent / "timing.f90").read_text()
    main = MAIN.format(cases="\n".join(cases))
    (directory / "kernels.f90").write_text("\n".join(kernels))
    (directory / "main.f90").write_text("\n".join([timing, *runners, main]))
