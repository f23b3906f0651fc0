"""Random C++ expressions whose behaviour is defined: no signed overflow, division by zero or oversized shift."""

import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Type:
    name: str
    width: int
    signed: bool = True
    real: bool = False

    @property
    def bits(self) -> int:
        """No value of an integer type reaches 2 to this power."""
        return self.width

    def promoted(self) -> "Type":
        return INT if not self.real and self.width < 32 else self


INT, UNSIGNED = Type("int", 32), Type("unsigned", 32, False)
LONG, ULONG = Type("long", 64), Type("unsigned long", 64, False)
BOOL = Type("bool", 1, False)
FLOAT, DOUBLE = Type("float", 32, real=True), Type("double", 64, real=True)
INTEGERS = [
    *(Type("signed char", 8), Type("unsigned char", 8, False), Type("short", 16), Type("unsigned short", 16, False)),
    *(INT, INT, UNSIGNED, LONG, ULONG),
]
NUMBERS = [*INTEGERS, FLOAT, FLOAT, DOUBLE]
REAL_BITS = 20  # floating-point variables and elements stay below 2 to this power


@dataclass(frozen=True)
class Value:
    """An expression whose magnitude is below 2 to the power `bits`."""

    text: str
    type: Type
    bits: int


def stored(text: str, type_: Type) -> Value:
    return Value(text, type_, REAL_BITS if type_.real else type_.bits)


def common(a: Type, b: Type) -> Type:
    a, b = a.promoted(), b.promoted()
    return max(a, b, key=lambda t: (t.real, t.width, not t.signed))


def convert(value: Value, to: Type) -> Value:
    if value.type.real and not to.real:
        value = Value(f"long({value.text})", LONG, value.bits)
    if to.real and value.bits > REAL_BITS:
        value = Value(f"({value.text} * 0x1p{REAL_BITS - value.bits - 1}f)", common(value.type, FLOAT), REAL_BITS)
    keeps = to.real or (to.signed and value.bits < to.width)
    return Value(f"static_cast<{to.name}>({value.text})", to, value.bits if keeps else to.bits)


class Expressions:
    def __init__(self, rng: random.Random, leaves: list[Value]) -> None:
        self.rng = rng
        self.leaves = leaves

    def literal(self) -> Value:
        return self.rng.choice(
            [
                Value(str(self.rng.randrange(10)), INT, 4),
                Value(f"({self.rng.randrange(-300, 300)})", INT, 9),
                Value(f"{self.rng.getrandbits(32)}u", UNSIGNED, 32),
                Value(f"{self.rng.getrandbits(40)}l", LONG, 40),
                Value(f"{self.rng.getrandbits(64)}ul", ULONG, 64),
                Value(f"{self.rng.uniform(0, 8):.3f}f", FLOAT, 4),
                Value(f"{self.rng.uniform(0, 8):.3f}", DOUBLE, 4),
            ]
        )

    def of(self, type_: Type, depth: int = 2) -> Value:
        return convert(self.any(depth), type_)

    def integer(self, depth: int) -> Value:
        value = self.any(depth)
        return convert(value, self.rng.choice(INTEGERS)) if value.type.real else value

    def below(self, limit: int | str, depth: int = 1) -> Value:
        return Value(f"int({convert(self.any(depth), UNSIGNED).text} % {limit})", INT, 17)

    def condition(self, depth: int = 1) -> str:
        if depth > 0 and self.rng.random() < 0.3:
            return f"({self.condition(depth - 1)} {self.rng.choice(['&&', '||', '&& !'])} {self.condition(depth - 1)})"
        if self.rng.random() < 0.4:
            return f"({self.below(self.rng.randrange(2, 6), depth).text} == 0)"
        return f"({self.any(depth).text} {self.rng.choice(['<', '<=', '>', '>=', '!='])} {self.any(depth).text})"

    def any(self, depth: int) -> Value:
        if depth <= 0:
            return self.rng.choice(self.leaves) if self.rng.random() < 0.8 else self.literal()
        kinds = [self.arithmetic] * 4 + [self.quotient, self.bitwise, self.shift, self.choice, self.unary, self.cast]
        value = self.rng.choice([*kinds, self.extremes])(depth - 1)
        return convert(value, value.type) if value.type.real and value.bits > 50 else value

    def arithmetic(self, depth: int) -> Value:
        a, b, op = self.any(depth), self.any(depth), self.rng.choice("++-*")
        type_, bits = common(a.type, b.type), a.bits + b.bits if op == "*" else max(a.bits, b.bits) + 1
        if not type_.real and (bits >= type_.width or not type_.signed):
            type_ = UNSIGNED if type_.width == 32 else ULONG
            a, bits = convert(a, type_), type_.bits
        return Value(f"({a.text} {op} {b.text})", type_, bits)

    def quotient(self, depth: int) -> Value:
        a, divisor = self.any(depth), f"({self.below(13, depth).text} + 2)"
        op = "/" if a.type.real else self.rng.choice("/%")
        type_ = a.type.promoted()
        return Value(
            f"({a.text} {op} {self.rng.choice(['', '-'])}{divisor})", type_, a.bits if type_.signed else type_.bits
        )

    def bitwise(self, depth: int) -> Value:
        a, b = self.integer(depth), self.integer(depth)
        return stored(f"({a.text} {self.rng.choice('&|^')} {b.text})", common(a.type, b.type))

    def shift(self, depth: int) -> Value:
        a = self.integer(depth)
        type_ = a.type.promoted()
        return stored(f"({a.text} {self.rng.choice(['<<', '>>'])} {self.below(type_.width, depth).text})", type_)

    def choice(self, depth: int) -> Value:
        a, b = self.any(depth), self.any(depth)
        type_ = common(a.type, b.type)
        bits = max(a.bits, b.bits) if type_.signed else type_.bits
        if self.rng.random() < 0.5:
            return Value(f"({self.condition(0)} ? {a.text} : {b.text})", type_, bits)
        return Value(f"std::{self.rng.choice(['min', 'max'])}<{type_.name}>({a.text}, {b.text})", type_, bits)

    def extremes(self, depth: int) -> Value:
        values = [self.of(self.rng.choice(INTEGERS[:4]), depth).text for _ in range(3)]
        terms = [self.rng.choice(["{}", "{}", "-{}", "std::abs({})", "step - 1 - {}"]).format(x) for x in values]
        return Value(f"std::{self.rng.choice(['min', 'max'])}<int>({{{', '.join(terms)}}})", INT, 18)

    def unary(self, depth: int) -> Value:
        a = self.any(depth)
        type_ = a.type.promoted()
        if type_.real:
            form = self.rng.choice(["(-{})", "std::floor({})", "std::sqrt(std::fabs({}))", "std::trunc({})"])
            return Value(form.format(a.text), type_, a.bits + 1)
        if type_.signed and a.bits < type_.width - 1:
            return Value(self.rng.choice(["(-{})", "std::abs({})", "(~{})"]).format(a.text), type_, a.bits + 1)
        return self.rng.choice([stored(f"(~{a.text})", type_), Value(f"(!{a.text})", BOOL, 1)])

    def cast(self, depth: int) -> Value:
        return self.of(self.rng.choice(NUMBERS), depth)
