"""Random programs with a true `[[loft::parallel]]`, whose results have to be bit for bit the serial ones.

Floating-point sums add small whole numbers, so their order does not matter.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

from expressions import INT, INTEGERS, LONG, NUMBERS, UNSIGNED, Expressions, Type, Value, stored

PRELUDE = """\
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

template <class T>
std::vector<T> data(int count, unsigned seed) {
  std::vector<T> values(count);
  for (T& value : values) {
    seed = seed * 1664525u + 1013904223u;
    if constexpr (std::is_floating_point_v<T>) value = T(int(seed >> 20) - 2048) / 8;
    else if constexpr (std::is_integral_v<T>) value = T(seed % 3 ? seed >> 27 : seed * 0x9E3779B97F4A7C15ul);
    else std::memset(&value, seed >> 24 & 0x3F, sizeof value);
  }
  return values;
}

template <class T>
std::vector<std::vector<T>> table(int rows, int columns) {
  std::vector<std::vector<T>> values;
  for (int i = 0; i < rows; ++i) values.push_back(data<T>(columns + i % 2, i));
  return values;
}

unsigned long digest;
void mix(const void* bytes, std::size_t size) {
  for (std::size_t k = 0; k < size; ++k) digest = digest * 1099511628211ul + static_cast<const unsigned char*>(bytes)[k];
}
template <class T> void mix(const T& value) { mix(&value, sizeof value); }
template <class T> void mix(const std::vector<T>& values) { mix(values.data(), values.size() * sizeof(T)); }
template <class T> void mix(const std::vector<std::vector<T>>& rows) { for (const auto& row : rows) mix(row); }
"""

SIZES = [1, 2, 3, 7, 16, 31, 33, 64, 65, 100, 127, 130, 257]
LONG_SIZES = [0, *SIZES, 1000, 1024, 4099, 20011]


@dataclass
class Program:
    """Any of `statements` can be left out, which is how a failing program shrinks."""

    seed: int
    setup: list[str] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    ending: list[str] = field(default_factory=list)

    def text(self) -> str:
        lines = [*self.setup, *self.header, *("  " + line for line in self.statements), *self.ending]
        return f"void program_{self.seed}() {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def source(programs: list[Program]) -> str:
    """A file whose `main` prints a line for each program."""
    calls = "".join(
        f'  digest = 0, program_{p.seed}(), std::printf("{p.seed} %lu\\n", digest), std::fflush(stdout);\n'
        for p in programs
    )
    return "\n".join([PRELUDE, *(p.text() for p in programs), f"int main() {{\n{calls}}}\n"])


class Builder:
    """Every loop form defines `p`, which differs between iterations and lies in [0, cells)."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.program = Program(seed)
        self.results: list[str] = []
        self.names = 0
        self.e = Expressions(self.rng, [Value("p", INT, 17)])
        self.last_axis = ("i", "cells")  # a counter, and the extent of its rows
        self.written: list[tuple[str, Type]] = []

    def build(self) -> Program:
        self.rng.choice([self.single_loop] * 3 + [self.nest] * 2 + [self.product, self.time_steps])()
        self.program.ending += [f"mix({name});" for name in self.results]
        return self.program

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def array(self, type_: str, count: str = "cells") -> str:
        """A vector, or a pointer some way into one."""
        name, skip = self.name("a"), self.rng.choice([0, 0, 0, 1, 3])
        self.program.setup.append(f"auto {name} = data<{type_}>({count} + {skip}, {self.rng.randrange(999)});")
        self.results.append(name)
        if skip == 0 or count != "cells":
            return name
        self.program.setup.append(f"auto* {name}p = {name}.data() + {skip};")
        return name + "p"

    def scalar(self, type_: Type) -> str:
        name = self.name("s")
        self.program.setup.append(f"{type_.name} {name} = {self.rng.randrange(1, 9)};")
        self.results.append(name)
        return name

    def attribute(self, depth: int) -> str:
        sizes = ", ".join(str(self.rng.choice([1, 2, 3, 8, 32, 200])) for _ in range(depth))
        count = self.rng.choice([1, 2, 3, 4, 8])
        hints = [f", loft::tile({sizes})", f", loft::unroll({count})", f", loft::vectorize({count})"]
        return f"[[loft::parallel{self.rng.choice(hints + [''] * 9)}]]"

    def counted(self, i: str, n: str) -> str:
        type_ = self.rng.choice(["int", "int", "long", "unsigned", "unsigned long", "short"])
        forms = [f"{i} = 0; {i} < {n}; ++{i}"] * 4 + [
            f"{i} = 0; {i} != {n}; {i}++",
            f"{i} = 1; {i} + 1 < {n}; {i} += 1",
            f"{i} = {self.rng.randrange(3)}; {n} > {i}; {i} += {self.rng.choice(['2', '3', 'step'])}",
        ]
        if not type_.startswith("unsigned"):
            forms += [
                f"{i} = {n} - 1; {i} >= 0; --{i}",
                f"{i} = {n} - 1; {i} > 0; {i} -= step",
                f"{i} = 2; {i} <= {n} - 1; ++{i}",
            ]
        return f"for ({type_} {self.rng.choice(forms)})"

    def sizes(self, **sizes: int | str) -> None:
        keyword = self.rng.choice(["int", "int", "const int"])
        self.program.setup += [
            f"{keyword} {name} = {value};" for name, value in {**sizes, "step": self.rng.randrange(1, 5)}.items()
        ]

    def single_loop(self) -> None:
        is_flat = self.rng.random() < 0.25
        cells = self.rng.choice([str(size) for size in LONG_SIZES] + ["plane * 7"] * 40 * is_flat)
        self.sizes(width=self.rng.choice(SIZES), plane="width * 3", cells=cells)
        if is_flat:
            parts = ["p / width", "p % width", "p / plane", "p % plane", "int(i / width % 3)", "p % 40"]
            self.e.leaves += [Value(f"({part})", INT, 17) for part in self.rng.sample(parts, 3)]
        self.program.header = [self.attribute(1), self.counted("i", "cells") + " {", "  const int p = i;"]
        self.body()

    def nest(self) -> None:
        self.last_axis = ("j", "columns")
        self.sizes(
            rows=self.rng.choice(SIZES),
            columns=self.rng.choice(SIZES),
            pitch=f"columns + {self.rng.choice([0, 0, 3])}",
            cells="rows * pitch",
        )
        loops = [self.counted("i", "rows"), self.counted("j", "columns")]
        if self.rng.random() < 0.2:
            loops[1] = self.rng.choice(
                ["for (int j = i; j < columns; ++j)", "for (int j = 0; j < i && j < columns; ++j)"]
            )
        elif self.rng.random() < 0.3:
            loops.reverse()
        self.program.header = [self.attribute(2), loops[0], loops[1] + " {", "  const int p = i * pitch + j;"]
        for subscript in ("i", "j", "j * rows + i"):
            type_ = self.rng.choice(NUMBERS)
            self.e.leaves.append(stored(f"{self.array(type_.name)}[{subscript}]", type_))
        if self.rng.random() < 0.3:
            self.rows()
        self.body()

    def rows(self) -> None:
        """Arrays whose rows lie where a load says."""
        type_, source, target = self.rng.choice(NUMBERS), self.name("rows"), self.name("rows")
        self.program.setup.append(f"auto {source} = table<{type_.name}>(rows, columns), {target} = {source};")
        self.results.append(target)
        row, zero = f"{self.array('unsigned')}[i] % rows", f"static_cast<{type_.name}>(0)"
        loads = [
            f"{source}[i][j]",
            f"{source}[{row}][j]",
            f"{self.array(type_.name, 'cells + 0')}[{row} * pitch + j]",
            f"(i > 0 ? {source}[i - 1][j] : {zero})",
            f"(j > 0 ? {source}[i][j - 1] : {zero})",
        ]
        self.e.leaves += [stored(load, type_) for load in self.rng.sample(loads, 3)]
        self.program.statements.append(f"{target}[i][j] = {self.e.of(type_, 3).text};")

    def body(self) -> None:
        header = list(self.program.header)
        for _ in range(self.rng.randrange(1, 4)):
            self.input()
        if self.rng.random() < 0.4:
            type_, name = self.rng.choice(NUMBERS), self.name("v")
            self.program.header.append(f"  const {type_.name} {name} = {self.e.of(type_).text};")
            self.e.leaves.append(stored(name, type_))
        kinds: list[Callable[[], str]] = [self.store] * 4 + [self.reduction] * 2
        kinds += [self.members, self.aliased, self.selection, self.histogram, self.scan, self.compaction]
        kinds += [self.inner_loop, self.switch, self.local_array, self.skip, self.last_value, self.overlap_add]
        for _ in range(self.rng.randrange(1, 4)):
            statement = self.rng.choice(kinds)()
            guarded = self.rng.random() < 0.25
            self.program.statements.append(f"if {self.e.condition()} {{ {statement} }}" if guarded else statement)
        self.program.ending.append("}")
        if self.written and self.rng.random() < 0.3:
            self.adjacent_loop(header)

    def adjacent_loop(self, header: list[str]) -> None:
        """It reads what the first loop wrote, in the same iteration or in another."""
        array, type_ = self.rng.choice(self.written)
        subscript = self.rng.choice(["p", "p", "p", "cells - 1 - p", "p / 2"])
        self.e.leaves = [*self.e.leaves[:1], *[stored(f"{array}[{subscript}]", type_)] * 3]
        self.program.ending += [*header, self.rng.choice([self.store, self.reduction, self.selection])(), "}"]

    def input(self) -> None:
        type_ = self.rng.choice(NUMBERS)
        distance = self.rng.randrange(1, 4)
        form = self.rng.randrange(8)
        if form == 0:
            name = self.name("table")
            values = ", ".join(str(self.rng.randrange(100)) for _ in range(6))
            self.program.setup.append(f"static constexpr {type_.name} {name}[2][3] = {{{values}}};")
            text = f"{name}[p % 2][p % 3]"
        elif form == 1:
            text = self.scalar(type_)
        elif form == 2:
            text = f"{self.array(type_.name, '37')}[{self.e.below(37).text}]"
        else:
            name = self.array(type_.name)
            zero = f"static_cast<{type_.name}>(0)"
            neighbours = [
                f"(p >= {distance} ? {name}[p - {distance}] : {zero})",
                f"{name}[std::min(p + {distance}, cells - 1)]",
                f"{name}[cells - 1 - p]",
                f"{name}[cells - 1u - p]",
                f"(p >= {distance} ? {name}[unsigned(p) - {distance}] : {zero})",
            ]
            i, n = self.last_axis
            neighbours += [
                f"{name}[({i} + {n} - 1) % {n}]",
                f"{name}[({i} + {distance}) % {n}]",
                f"{name}[std::clamp<long>(long({i}) - {distance}, 0, {n} - 1)]",
                f"({i} == 0 || {i} + 1 >= {n} ? {zero} : {name}[p + 1])",
                f"({i} - {distance} < {n} - 5 ? {name}[p] : {zero})",
            ]
            text = self.rng.choice(neighbours + [f"{name}[p]"] * 6)
        self.e.leaves.append(stored(text, type_))

    def store(self) -> str:
        type_ = self.rng.choice(NUMBERS)
        self.written.append((self.array(type_.name), type_))
        place = f"{self.written[-1][0]}[p]"
        ops = ["=", "=", "+="] if type_.real or type_.promoted() != type_ or not type_.signed else ["=", "^="]
        return f"{place} {self.rng.choice(ops)} {self.e.of(type_, 3).text};"

    def aliased(self) -> str:
        """The same array under two names; shifted, it is a dependence that only the launch can see."""
        type_, name = self.rng.choice(NUMBERS), self.name("alias")
        array = self.array(type_.name, "cells + 1")
        self.program.setup.append(f"const auto* {name} = {array}.data() + {self.rng.choice([0, 0, 1])};")
        value = Expressions(self.rng, [stored(f"{name}[p]", type_), self.e.leaves[-1]]).of(type_)
        return f"{array}[p] = {value.text};"

    def members(self) -> str:
        record, fields = self.name("Record"), []
        for k in range(self.rng.randrange(1, 6)):
            type_ = self.rng.choice(INTEGERS)
            width = f" : {self.rng.randrange(1, type_.width + 1)}" if self.rng.random() < 0.6 else ""
            fields.append((f"f{k}", type_, width))
        packed = self.rng.choice(["", "", "__attribute__((packed)) "])
        self.program.setup.append(
            f"struct {packed}{record} {{ {' '.join(f'{t.name} {n}{w};' for n, t, w in fields)} }};"
        )
        element = f"{self.array(record)}[p]"
        values = Expressions(
            self.rng, [*self.e.leaves, *(stored(f"static_cast<{t.name}>({element}.{n})", t) for n, t, _ in fields)]
        )
        chosen = self.rng.sample(fields, self.rng.randrange(1, len(fields) + 1))
        return " ".join(f"{element}.{name} = {values.of(type_).text};" for name, type_, _ in chosen)

    def reduction(self) -> str:
        type_ = self.rng.choice(NUMBERS)
        name, x = self.scalar(type_), self.e.of(type_).text
        forms = [
            f"{name} = std::{self.rng.choice(['min', 'max'])}({name}, {x});",
            f"{name} = std::{self.rng.choice(['min', 'max'])}({x}, {name});",
            f"if ({x} {self.rng.choice(['<', '>', '<=', '>='])} {name}) {name} = {x};",
            f"{name} {self.rng.choice(['+=', '-='])} {self.e.below(9).text};",
            f"{name} = {self.e.below(9).text} + {name};",
            f"++{name};",
        ]
        if not type_.real:
            forms.append(f"{name} {self.rng.choice(['&=', '|=', '^='])} {x};")
        if not type_.signed and type_.width >= 32:
            forms += [f"{name} *= {x} | 1;", f"{name} += {x};"]
        return self.rng.choice(forms)

    def selection(self) -> str:
        type_ = self.rng.choice(NUMBERS)
        best, where, x = self.scalar(type_), self.scalar(INT), self.e.of(type_, 1).text
        return f"if ({x} {self.rng.choice(['<', '>', '<=', '>='])} {best}) {{ {best} = {x}; {where} = p; }}"

    def last_value(self) -> str:
        type_ = self.rng.choice(NUMBERS)
        return f"{self.scalar(type_)} = {self.e.of(type_).text};"

    def histogram(self) -> str:
        type_, bins = (
            self.rng.choice([t for t in NUMBERS if t.real or not t.signed]),
            self.rng.choice([1, 5, 256, 9001]),
        )
        place = f"{self.array(type_.name, str(bins))}[{self.e.below(bins).text}]"
        forms = [
            f"{place}++;",
            f"{place} += {self.e.below(9).text};",
            f"{place} = std::max({place}, {self.e.of(type_).text});",
        ]
        return self.rng.choice(forms)

    def overlap_add(self) -> str:
        """Updates with regular subscripts, which meet or not as the sizes decide."""
        hop, length = self.name("hop"), self.name("length")
        self.program.setup.append(f"int {hop} = {self.rng.randrange(5)}, {length} = {self.rng.randrange(1, 6)};")
        array = self.array(self.rng.choice(["unsigned", "unsigned long", "double"]), "cells * 4 + 9")
        start = self.rng.choice([f"p * {hop}", f"p * {hop}", "p * 3", "p", "0", hop, f"{self.last_axis[0]} * {hop}"])
        bound = self.rng.choice([length, length, "3", f"({length} + 4095) / 4096 + 1", self.e.below(6).text])
        guard = self.rng.choice(["", f"if {self.e.condition()} "])
        return f"for (int k = 0; k < {bound}; ++k) {guard}{array}[{start} + k] += {self.e.below(9).text};"

    def scan(self) -> str:
        type_ = self.rng.choice([INT, LONG, UNSIGNED, *NUMBERS[-2:]])
        total = self.scalar(type_)
        steps = [f"{total} += {self.e.below(9).text};", f"{self.array(type_.name)}[p] = {total};"]
        self.rng.shuffle(steps)
        return " ".join(steps)

    def compaction(self) -> str:
        type_ = self.rng.choice(NUMBERS)
        kept = self.array(type_.name, "cells + 9")
        return f"if {self.e.condition()} {kept}[{self.scalar(self.rng.choice([INT, UNSIGNED, LONG]))}++] = {self.e.of(type_).text};"

    def inner_loop(self) -> str:
        trips = self.rng.choice([3, 5, 40])
        values = Expressions(
            self.rng, [*self.e.leaves, Value("k", INT, 8), stored(f"{self.array('short', '40')}[k]", INTEGERS[2])]
        )
        bound = self.rng.choice([str(trips), f"p % {trips}", self.e.below(trips).text])
        jump = self.rng.choice(["", "", f"if {values.condition()} break; ", f"if {values.condition()} continue; "])
        update = self.rng.choice(["x += {};", "x = x * 3 + {};", "x = std::max(x, {});"]).format(
            values.of(UNSIGNED).text
        )
        return f"{{ unsigned x = 1; for (int k = 0; k < {bound}; ++k) {{ {jump}{update} }} {self.array('unsigned')}[p] = x; }}"

    def switch(self) -> str:
        place, labels = f"{self.array('unsigned')}[p]", ["case 0:", "case 1:", "case 3:", "default:"]
        self.rng.shuffle(labels)
        endings = ["break;", "break;", "", "continue;"]
        cases = " ".join(
            f"{label} {place} += {self.e.of(UNSIGNED, 1).text}; {self.rng.choice(endings)}" for label in labels
        )
        return f"switch ({self.e.below(5).text}) {{ {cases} }}"

    def local_array(self) -> str:
        type_ = self.rng.choice(NUMBERS)
        values = ", ".join(self.e.of(type_, 1).text for _ in range(self.rng.randrange(4)))
        change = f"std::swap(w[{self.e.below(4).text}], w[{self.e.below(4).text}]);"
        return (
            f"{{ {type_.name} w[4] = {{{values}}}; {change} {self.array(type_.name)}[p] = w[{self.e.below(4).text}]; }}"
        )

    def skip(self) -> str:
        return f"if {self.e.condition()} continue; {self.store()}"

    def product(self) -> None:
        type_ = self.rng.choice(["float", "double", "unsigned", "unsigned char"])
        is_deep = self.rng.random() < 0.2
        sides, depths = (SIZES[:7], [1024, 1499]) if is_deep else (SIZES, [0, *SIZES[:-1]])
        self.sizes(
            rows=self.rng.choice(sides),
            columns=self.rng.choice(sides),
            depth=self.rng.choice(depths),
            cells="260 * 1500" if is_deep else "260 * 260",
        )
        a, b, c = (self.array(type_) for _ in range(3))
        self.program.setup.append(
            f"for (int p = 0; p < cells; ++p) {a}[p] = int({a}[p]) & 7, {b}[p] = int({b}[p]) & 15;"
        )
        x = f"{a}[{self.rng.choice(['i * depth + k', 'k * rows + i', 'i * 258 + k'])}]"
        y = f"{b}[{self.rng.choice(['k * columns + j', 'j * depth + k', 'k * 259 + j'])}]"
        out = f"{c}[{self.rng.choice(['i * columns + j', 'i * columns + j', 'j * 260 + i'])}]"
        step = self.rng.choice(
            [f"SUM += {x} * {y};"] * 2
            + [f"SUM = std::min<{type_}>(SUM, {x} + {y});", f"SUM += ({x} - {y}) * ({x} - {y});"]
        )
        j_loop = (
            "for (int j = 0; j < " + self.rng.choice(["columns"] * 3 + ["std::min(i + 1, columns)", "1"]) + "; ++j)"
        )
        k_loop = "for (int k = " + self.rng.choice(["0"] * 4 + ["i"]) + "; k < depth; ++k)"
        self.program.header = [self.attribute(2), "for (int i = 0; i < rows; ++i)"]
        self.program.header.append(
            self.rng.choice(
                [
                    f"{j_loop} {{ {type_} sum = 3; {k_loop} {step.replace('SUM', 'sum')} {out} += 2 * sum; }}",
                    f"{j_loop} {k_loop} {step.replace('SUM', out)}",
                    f"{k_loop} {j_loop} {step.replace('SUM', out)}",
                    f"{{ {j_loop} {out} *= 2; {k_loop} {j_loop} {step.replace('SUM', out)} }}",
                ]
            )
        )

    def time_steps(self) -> None:
        type_ = self.rng.choice(["float", "double", "unsigned", "unsigned char"])
        rank, reach = self.rng.choice([1, 2, 2, 2, 3]), self.rng.choice([1, 1, 2])
        extents = [self.rng.choice([LONG_SIZES, SIZES, SIZES[:9]][rank - 1]) for _ in range(rank)]
        self.sizes(
            **{f"n{axis}": extent for axis, extent in enumerate(extents)},
            cells=" * ".join(f"n{axis}" for axis in range(rank)),
        )
        now, then, weight = (self.array(type_, "cells + 0") for _ in range(3))

        def at(offsets: list[int]) -> str:
            index = f"i0 + {offsets[0]}"
            for axis in range(1, rank):
                index = f"({index}) * n{axis} + i{axis} + {offsets[axis]}"
            return index

        points = [at([self.rng.randint(-reach, reach) for _ in range(rank)]) for _ in range(self.rng.randrange(2, 7))]
        total = " + ".join(
            [f"{now}[{point}]" for point in points] + self.rng.choice([[], [f"{weight}[{at([0] * rank)}]"]])
        )
        loops = [f"for (int i{axis} = {reach}; i{axis} < n{axis} - {reach}; ++i{axis})" for axis in range(rank)]
        self.program.header = [
            f"for (int t = 0; t < {self.rng.choice([1, 2, 9, 24])}; ++t) {{",
            self.attribute(rank),
            *loops,
        ]
        self.program.header += [
            f"{then}[{at([0] * rank)}] = ({total}) / {len(points) + 1};",
            f"std::swap({now}, {then});",
            "}",
        ]


def generate(seed: int) -> Program:
    return Builder(seed).build()
