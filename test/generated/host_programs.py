"""Seeded programs that mix parallel loops with host reads, writes, swaps, resizes, calls and early exits.

Every value lies in [0, 10007) and every array has at least `least` elements, so that no program has undefined
behaviour. No statement depends on an order of evaluation that C++ leaves open.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

PRELUDE = Path(__file__).resolve().with_name("host_prelude.hpp")


@dataclass(frozen=True)
class Array:
    name: str
    pointer: str
    size: str


def vector(name: str) -> Array:
    return Array(name, f"{name}.data()", f"int({name}.size())")


def buffer(name: str) -> Array:
    return Array(name, f"{name}.cells", f"{name}.count")


@dataclass(frozen=True)
class Scope:
    vectors: tuple[str, ...]
    buffers: tuple[str, ...]
    others: tuple[Array, ...]
    scalars: tuple[str, ...]
    callables: tuple[str, ...] = ()  # statements that call a helper
    counters: tuple[str, ...] = ()
    depth: int = 0
    in_loop: bool = False
    may_return: bool = False
    launches: bool = True  # parallel loops may go here

    def arrays(self) -> list[Array]:
        return [*map(vector, self.vectors), *map(buffer, self.buffers), *self.others]


GLOBAL = Array("global", "global", "40")
RECORD = Array("r.cells", "r.cells", "least")
SETUP = """std::fill_n(global, 40, 1);
  Ints a(30, 1), b(30, 2), c(41, 3);
  Buffer p(33), q(33);
  Record r;
  int stack[32] = {5}, k = 0, s = 1;
  int* raw = static_cast<int*>(std::calloc(28, sizeof(int)));"""
EVERYTHING = Scope(
    ("a", "b", "c", "r.grown"),
    ("p", "q"),
    (GLOBAL, RECORD, Array("stack", "stack", "32"), Array("raw", "raw", "28")),
    ("k", "s"),
)
PARAMETERS = Scope(("x", "y", "r.grown"), ("z",), (GLOBAL, RECORD), ("m", "n"), depth=1, may_return=True)


@dataclass
class Program:
    """Any of `statements` can be left out, which is how a failing program shrinks."""

    seed: int
    helpers: list[str]
    statements: list[str]
    seen: list[Array]

    def text(self) -> str:
        body = "".join(f"    {line}\n" for line in self.statements)
        ending = "".join(f"  see_all({one.pointer}, {one.size});\n" for one in self.seen)
        return (
            "".join(self.helpers) + f"void program_{self.seed}() {{\n  {SETUP}\n  try {{\n{body}"
            f"  }} catch (int) {{\n    see(a[2]);\n  }}\n{ending}  see(k + s);\n  std::free(raw);\n}}\n"
        )


def source(programs: list[Program]) -> str:
    """A file whose `main` prints a line for each program."""
    calls = "".join(
        f'  digest = 0;\n  program_{p.seed}();\n  std::printf("{p.seed} %lu\\n", digest);\n  std::fflush(stdout);\n'
        for p in programs
    )
    return "\n".join([PRELUDE.read_text(), *(p.text() for p in programs), f"int main() {{\n{calls}}}\n"])


class Builder:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.names = 0

    def pick(self, *options: str) -> str:
        return self.rng.choice(options)

    def small(self, limit: int = 24) -> int:
        return self.rng.randrange(limit)

    def name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def array(self, scope: Scope) -> Array:
        return self.rng.choice(scope.arrays())

    def index(self, scope: Scope, array: Array, indirect: bool = True) -> str:
        options = [str(self.small()), f"{array.size} - {1 + self.small(8)}", "r.cursor"]
        options.append(f"{self.rng.choice(scope.scalars)} % {array.size}")
        for counter in scope.counters:
            options += [counter, f"2 * {counter} + {self.small(8)}", f"{array.size} - 1 - {counter}"] * 2
        if indirect:
            options.append(f"{self.element(scope, False)} % {array.size}")
        return self.rng.choice(options)

    def element(self, scope: Scope, indirect: bool = True) -> str:
        array = self.array(scope)
        index = self.index(scope, array, indirect)
        return self.pick(f"{array.name}[{index}]", f"{array.name}[{index}]", f"(*({array.pointer} + ({index})))")

    def value(self, scope: Scope) -> str:
        return self.pick(str(self.small(9000)), *scope.scalars, self.element(scope), self.element(scope))

    def condition(self, scope: Scope) -> str:
        return f"{self.pick(self.value(scope), *scope.counters)} % {2 + self.small(3)} == {self.small(2)}"

    def part(self, scope: Scope) -> tuple[str, str]:
        """A pointer and a count."""
        array, skip = self.array(scope), self.small(8)
        whole = (array.pointer, array.size)
        return self.rng.choice([whole, whole, (f"{array.pointer} + {skip}", str(1 + self.small(16)))])

    def two_arrays(self, scope: Scope) -> tuple[str, str]:
        first, second = self.rng.sample(scope.arrays(), 2)
        return first.pointer, second.pointer

    def launch(self, scope: Scope) -> str:
        pointer, count = self.part(scope)
        first, second = self.two_arrays(scope)
        x, y = self.rng.sample(scope.vectors, 2)
        scalar = self.rng.choice(scope.scalars)
        return self.pick(
            *[f"stir({pointer}, {count}, {self.value(scope)});"] * 5,
            f"reset({pointer}, {count}, {1 + self.small(3)});",
            f"cap({pointer}, {count}, {self.small(9000)});",
            *[f"blend({first}, {second}, least);"] * 2,
            *[f"relax({first}, {second}, {self.array(scope).pointer}, {2 + self.small(14)});"] * 2,
            f"see(total({pointer}, {count}));",
            f"{self.element(scope)} = total({pointer}, {count});",
            f"{scalar} = (total({pointer}, {count}) + {self.element(scope)}) % 10007;",
            f"stir(&{scope.scalars[1]}, 1, 3), see({self.element(scope)});",
            f"{x} = stirred({self.pick(y, x, f'std::move({x})')}, 4);",
            f"{x} = made({24 + self.small()}, 5);",
            f"see(total_of({self.pick(x, f'Ints(30, {scalar})', f'stirred({x}, 6)')}));",
        )

    def host(self, scope: Scope) -> str:
        pointer, count = self.part(scope)
        place, scalar = self.element(scope), self.rng.choice(scope.scalars)
        first, second = self.two_arrays(scope)
        return self.pick(
            *[f"see({place});", f"{place} = {self.value(scope)};"] * 4,
            *[f"{place} = ({place} + {self.value(scope)}) % 10007;", f"{scalar} = {self.value(scope)};"] * 2,
            f"std::swap({place}, {self.element(scope)});",
            f"r.cursor = {self.value(scope)} % least;",
            f"see(std::max({place}, {self.element(scope)}));",
            f"std::fill_n({pointer}, {count}, int({self.value(scope)}));",
            f"std::memset({pointer}, 0, {count} * sizeof(int));",
            f"std::copy({first}, {first} + least, {second});",
            f"std::memmove({first} + {self.small(8)}, {self.pick(first, second)} + 3, 16 * sizeof(int));",
            f"see(std::accumulate({pointer}, {pointer} + {count}, 0));",
            f"see(*std::min_element({pointer}, {pointer} + {count}));",
            f"std::{self.pick('sort', 'reverse')}({pointer}, {pointer} + {count});",
            f"std::iota({pointer}, {pointer} + {count}, 9);",
            f"for (int& one : std::span<int>({pointer}, {count})) one = {self.pick('one / 2', '8')};",
            f"for (int* at = {pointer} + {count}; at != {pointer};) see(*--at);",
        )

    def reshape(self, scope: Scope) -> str:
        x, y = self.rng.sample(scope.vectors, 2)
        p, q = self.rng.choice(scope.buffers), self.rng.choice(scope.buffers)
        size = self.pick(str(24 + self.small(40)), f"{y}.size()")
        return self.pick(
            *[f"std::swap({x}, {y});", f"{x}.swap({y});", f"{x} = {y};"] * 2,
            f"{x}.resize({size});",
            f"{x}.assign({size}, {self.small()});",
            f"{x}.push_back({self.value(scope)});",
            f"if ({x}.size() > least) {x}.pop_back();",
            f"{x}.insert({x}.begin() + 2, {self.small()});",
            f"{x}.{self.pick('shrink_to_fit()', 'reserve(70)')};",
            f"{x} = Ints({size}, 6);",
            f"{{ {x} = std::move({y}); {y} = Ints(25, 4); }}",
            f"std::swap({p}, {q});" if p != q else f"{p} = Buffer({24 + self.small()});",
            f"{p} = {q};",
            f"hidden({self.array(scope).pointer});" if self.small(2) else f"{x}.at(3) = 2;",
        )

    def jump(self, scope: Scope) -> str:
        ways = ["throw 1;", *(["return;"] * 2 if scope.may_return else [])]
        ways += ["break;", "continue;"] * 3 if scope.in_loop else []
        return f"if ({self.condition(scope)} && {self.condition(scope)}) {self.rng.choice(ways)}"

    def block(self, scope: Scope) -> str:
        inner = replace(scope, depth=scope.depth + 1)
        return "{ " + " ".join(self.statement(inner) for _ in range(1 + self.small(4))) + " }"

    def loop(self, scope: Scope) -> str:
        i, count = self.name(), 1 + self.small(8 if scope.depth == 0 else 3)
        launches = scope.launches and self.small(2) == 0
        body = self.block(replace(scope, counters=(*scope.counters, i), in_loop=True, launches=launches))
        return self.pick(
            f"for (int {i} = 0; {i} < {count}; ++{i}) {body}",
            f"for (int {i} = {count - 1}; {i} >= 0; {i} -= 2) {body}",
            f"for (unsigned {i} = {count}; {i}-- > 0;) {body}",
            f"for (int {i} : {{2, 0, 5}}) {body}",
            f"{{ int {i} = 0; do {body} while (++{i} < {count}); }}",
            f"for (int {i} = 0; {i} < {count} && {self.value(scope)} % 5 != 0; ++{i}) {body}",
        )

    def branch(self, scope: Scope) -> str:
        first, second = self.block(scope), self.block(scope)
        return self.pick(
            f"if ({self.condition(scope)}) {first} else {second}",
            f"if ({self.value(scope)} * 0.5 > 1500) {first}",
            f"switch ({self.value(scope)} % 3) {{ case 0: {first} case 1: {second} break; default: see(3); }}",
            f"try {first} catch (int) {second}",
        )

    def local(self, scope: Scope) -> str:
        name, other = self.name(), self.rng.choice(scope.vectors)
        kind = self.small(4)
        if kind == 0:
            start = self.pick(other, f"Ints(26, {self.value(scope)})", *(["made(27, 1)"] if scope.launches else []))
            return f"{{ Ints {name} = {start}; {self.block(replace(scope, vectors=(name, other)))} }}"
        if kind == 1:
            return f"{{ Buffer {name}(29); {self.block(replace(scope, buffers=(name, scope.buffers[0])))} }}"
        declaration, pointer = self.rng.choice(
            [
                (f"int {name}[least] = {{{self.value(scope)}}}", name),
                (f"auto {name} = std::make_unique<int[]>(least)", f"{name}.get()"),
                (f"std::array<int, least> {name}{{1, 2}}", f"{name}.data()"),
            ]
        )
        return f"{{ {declaration}; {self.block(replace(scope, others=(Array(name, pointer, 'least'),)))} }}"

    def closure(self, scope: Scope) -> str:
        name = self.name()
        body = self.block(
            replace(scope, in_loop=False, may_return=True, launches=scope.launches and self.small(2) == 0)
        )
        ways = [f"{{ auto {name} = [&] {body}; {name}(); {self.host(scope)} {name}(); }}"]
        ways += [f"thrice(global, [&](int) {body});", f"std::function<void()>([&] {body})();"] if scope.launches else []
        return self.rng.choice(ways)

    def statement(self, scope: Scope) -> str:
        kinds: list[Callable[[Scope], str]] = [*[self.host] * 8, *[self.reshape] * 3, self.jump]
        kinds += [self.launch] * 9 if scope.launches else []
        kinds += [lambda inner: self.rng.choice(inner.callables)] * 3 if scope.callables else []
        if scope.depth < 3:
            kinds += [self.loop] * (4 - scope.depth) + [self.branch, self.local, self.closure]
        return self.rng.choice(kinds)(scope)


def generate(seed: int) -> Program:
    builder = Builder(seed)
    helpers, calls = [], []
    for number in range(2):
        name = f"helper_{seed}_{number}"
        body = builder.block(replace(PARAMETERS, launches=number == 0))
        helpers.append(f"static void {name}(Ints& x, Ints& y, Buffer& z, Record& r, int m, int& n) {body}\n")
        x, y = builder.rng.sample("abc", 2)
        calls.append(f"{name}({x}, {y}, {builder.pick('p', 'q')}, r, k, s);")
    scope = replace(EVERYTHING, callables=tuple(calls))
    statements = [builder.statement(scope) for _ in range(14)]
    # The arrays that are not looked at die on the device.
    return Program(seed, helpers, statements, builder.rng.sample(scope.arrays(), 7))
