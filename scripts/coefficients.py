"""Derives the math library's constants and polynomials, and prints them as Rust.

    pip install --requirement scripts/requirements.txt
    python3 scripts/coefficients.py > sycl-rs/src/math/coefficients.rs

Each polynomial is a weighted least-squares fit at Chebyshev nodes, which is close to the minimax one. Its coefficients
are rounded one at a time, and the rest are fitted again to make up for each. It gets the lowest degree that meets its
tolerance.
"""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from mpmath import mp, mpf

mp.prec = 400
NODES = 200
STIRLING_FROM = 8

Function = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Format:
    """A floating-point type."""

    precision: int
    max_exponent: int

    @property
    def roundoff(self) -> mpf:
        """The largest relative error of one rounding."""
        return mp.ldexp(1, -self.precision)

    def round(self, x: mpf) -> mpf:
        with mp.workprec(self.precision):
            return +mpf(x)

    def split(self, x: mpf, count: int) -> list[mpf]:
        """Numbers of this type whose sum is nearest to `x`, the largest first."""
        first = self.round(x)
        return [first, *self.split(x - first, count - 1)] if count > 1 else [first]

    def literal(self, x: mpf) -> str:
        """The shortest decimal that stands for `x` in this type."""
        decimals = (str(mp.nstr(self.round(x), digits, min_fixed=-4, max_fixed=12)) for digits in range(1, 18))
        return next(text for text in decimals if self.round(mpf(text)) == self.round(x)).replace("e+", "e")

    def wide(self, x: mpf) -> str:
        high, low = map(self.literal, self.split(x, 2))
        return f"Wide {{ high: {high}, low: {low} }}"

    def exact_angles(self) -> mpf:
        """Below this, three numbers hold enough of pi/2 for even the angle that is nearest to a multiple of it."""
        return mp.ldexp(1, 2 * self.precision // 3)

    def erf_is_one(self) -> mpf:
        return mp.ceil(mp.erfinv(1 - self.roundoff / 2))

    def erfc_is_zero(self) -> mpf:
        return mp.ceil(mp.sqrt((self.max_exponent + self.precision) * mp.ln2))


FORMATS = [Format(24, 128), Format(53, 1024)]


@dataclass(frozen=True)
class Polynomial:
    """A function to approximate. Its error times `weight` is the relative error that it causes in the final result."""

    name: str
    doc: str
    function: Function
    weight: Function
    interval: tuple[mpf, mpf]
    tolerance: mpf


def constants(form: Format) -> Iterator[tuple[str, str, str]]:
    """The documentation, declaration and value of each."""
    yield "ln 2", "LN_2: Wide<Self>", form.wide(mp.ln2)
    yield "ln 10", "LN_10: Wide<Self>", form.wide(mp.ln10)
    yield "π", "PI: Wide<Self>", form.wide(mp.pi)
    yield "ln π", "LN_PI: Wide<Self>", form.wide(mp.log(mp.pi))
    yield "1 / ln 2", "LOG2_E: Wide<Self>", form.wide(1 / mp.ln2)
    yield "1 / ln 10", "LOG10_E: Wide<Self>", form.wide(1 / mp.ln10)
    yield "ln 2 / ln 10", "LOG10_2: Wide<Self>", form.wide(mp.ln2 / mp.ln10)
    yield "2/3", "TWO_THIRDS: Wide<Self>", form.wide(mpf(2) / 3)
    yield "∛½", "CBRT_HALF: Self", form.literal(mp.cbrt(0.5))
    parts = ", ".join(map(form.literal, form.split(mp.pi / 2, 3)))
    yield "π/2, as a sum.", "QUARTER_TURN: (Self, Self, Self)", f"({parts})"
    yield "Below this angle, `QUARTER_TURN` is precise enough.", "HUGE_ANGLE: Self", form.literal(form.exact_angles())
    yield "From here on, erf rounds to one.", "ERF_IS_ONE: Self", form.literal(form.erf_is_one())
    yield "From here on, erfc rounds to zero.", "ERFC_IS_ZERO: Self", form.literal(form.erfc_is_zero())
    yield "From here on, ln Γ follows Stirling's series.", "STIRLING_FROM: Self", form.literal(mpf(STIRLING_FROM))
    yield "(ln 2π - 1) / 2", "STIRLING_OFFSET: Wide<Self>", form.wide(stirling_offset())


def polynomials(form: Format) -> Iterator[Polynomial]:
    close = form.roundoff / 4
    # A reduction can overshoot, since it rounds its estimate of the quotient.
    slack = mpf("1.001")

    octave = mp.ln2 / 2 * slack
    yield Polynomial(
        "exp_tail",
        "(eˣ - 1 - x) / x², for |x| ≤ ½ ln 2.",
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / mp.expm1(x),
        (-octave, octave),
        close,
    )
    yield Polynomial(
        "exp2_tail",
        "(2ˣ - 1) / x, for |x| ≤ ½.",
        lambda x: (2**x - 1) / x,
        lambda x: x / 2**x,
        (mpf(-0.5), mpf(0.5)),
        close,
    )
    yield Polynomial(
        "sinh_tail",
        "(sinh x - x) / x³ from x², for |x| ≤ ½ ln 2.",
        of_root(lambda x: (mp.sinh(x) - x) / x**3),
        of_root(lambda x: x**3 / mp.sinh(x)),
        (mpf(0), octave**2),
        close,
    )
    yield Polynomial(
        "cosh_tail",
        "(cosh x - 1) / x² from x², for |x| ≤ ½ ln 2.",
        of_root(lambda x: (mp.cosh(x) - 1) / x**2),
        of_root(lambda x: x**2 / mp.sinh(mp.ln2 - x)),
        (mpf(0), octave**2),
        close,
    )

    root = mp.sqrt(2) * slack
    yield Polynomial(
        "ln_tail",
        "(ln(1 + x) - x) / x², for √½ ≤ 1 + x ≤ √2.",
        lambda x: (mp.log1p(x) - x) / x**2,
        lambda x: x**2 / mp.log1p(x),
        (1 / root - 1, root - 1),
        close,
    )
    yield Polynomial(
        "atanh_tail",
        "(2 atanh x - 2x - ⅔x³) / x⁵ from x², for |x| ≤ 3 - √8.",
        of_root(lambda x: 2 * (mp.atanh(x) - x - x**3 / 3) / x**5),
        # A power multiplies the logarithm's error by the logarithm of the result.
        of_root(lambda x: x**5 / (2 * mp.atanh(x)) * form.max_exponent * mp.ln2),
        (mpf(0), ((root - 1) / (root + 1)) ** 2),
        close,
    )
    yield Polynomial(
        "inverse_cbrt",
        "1 / ∛(1 + x) to half the precision, for 0 ≤ x ≤ 1.",
        lambda x: 1 / mp.cbrt(1 + x),
        lambda x: mp.cbrt(1 + x),
        (mpf(0), mpf(1)),
        mp.sqrt(form.roundoff) / 8,
    )

    eighth_turn = mp.pi / 4 + form.exact_angles() * form.roundoff
    yield Polynomial(
        "sin_tail",
        "(sin x - x) / x³ from x², for |x| ≤ π/4.",
        of_root(lambda x: (mp.sin(x) - x) / x**3),
        of_root(lambda x: x**3 / mp.sin(x)),
        (mpf(0), eighth_turn**2),
        close,
    )
    yield Polynomial(
        "cos_tail",
        "(cos x - 1) / x² from x², for |x| ≤ π/4.",
        of_root(lambda x: (mp.cos(x) - 1) / x**2),
        of_root(lambda x: x**2 / mp.cos(x)),
        (mpf(0), eighth_turn**2),
        close,
    )
    yield Polynomial(
        "asin_tail",
        "(asin x - x) / x³ from x², for |x| ≤ ½.",
        of_root(lambda x: (mp.asin(x) - x) / x**3),
        of_root(lambda x: x**3 / mp.asin(x)),
        (mpf(0), mpf(0.25)),
        close,
    )
    yield Polynomial(
        "atan_tail",
        "(atan x - x) / x³ from x², for |x| ≤ 1.",
        of_root(lambda x: (mp.atan(x) - x) / x**3),
        of_root(lambda x: x**3 / mp.atan(x)),
        (mpf(0), mpf(1)),
        close,
    )

    yield Polynomial(
        "erf_tail",
        "erf x / x - 1 from x², for |x| ≤ 1.",
        of_root(lambda x: mp.erf(x) / x - 1),
        of_root(lambda x: x / mp.erf(x)),
        (mpf(0), mpf(1)),
        2 * close,
    )
    yield Polynomial(
        "log2_erfc",
        "log₂ erfc(1 + x), precise enough for erf, for 1 ≤ 1 + x ≤ `ERF_IS_ONE`.",
        lambda x: mp.log(mp.erfc(1 + x), 2),
        # The floor keeps the fit near the function where erf is all but one.
        lambda x: max(mp.erfc(1 + x), 16 * form.roundoff) * mp.ln2 / mp.erf(1 + x),
        (mpf(0), form.erf_is_one() - 1),
        2 * close,
    )

    def scaled_erfc(q: mpf) -> mpf:
        x = 3 * (1 + q) / (1 - q)
        return (1 + 2 * x) * mp.exp(x**2) * mp.erfc(x)

    yield Polynomial(
        "erfc_tail",
        "(1 + 2x) exp(x²) erfc x - 1 from (x - 3) / (x + 3), for 0 ≤ x ≤ `ERFC_IS_ZERO`.",
        lambda q: scaled_erfc(q) - 1,
        lambda q: 1 / scaled_erfc(q),
        (mpf(-1), (form.erfc_is_zero() - 3) / (form.erfc_is_zero() + 3)),
        2 * close,
    )

    def gamma_ratio(x: mpf) -> mpf:
        return mp.loggamma(x + 1.5) / (x**2 - 0.25)

    yield Polynomial(
        "ln_gamma_tail",
        "ln Γ(x + 3/2) / (x² - ¼) - ½, for |x| ≤ ½.",
        lambda x: gamma_ratio(x) - 0.5,
        lambda x: 1 / gamma_ratio(x),
        (mpf(-0.5), mpf(0.5)),
        close,
    )
    yield Polynomial(
        "stirling_tail",
        "x (ln Γ(x) - (x - ½)(ln x - 1) - `STIRLING_OFFSET`) from 1 / x², for x ≥ `STIRLING_FROM`.",
        of_root(lambda r: (mp.loggamma(1 / r) - (1 / r - 0.5) * (-mp.log(r) - 1) - stirling_offset()) / r),
        # An absolute error in the logarithm is a relative one in the gamma function.
        of_root(lambda r: r),
        (mpf(0), mpf(STIRLING_FROM) ** -2),
        close / 2,
    )

    def quantile(w: mpf) -> mpf:
        x = mp.sqrt(-mp.expm1(-w))
        return mp.sqrt(2) * mp.erfinv(x) / x

    yield Polynomial(
        "normal_body",
        "√2 erf⁻¹(x) / x from w - 3⅛, for w = -ln(1 - x²) ≤ 6¼.",
        lambda y: quantile(y + 3.125),
        lambda y: 1 / quantile(y + 3.125),
        (mpf(-3.125), mpf(3.125)),
        2 * form.roundoff,
    )
    # A draw has as many random bits as its type has bits, and so 1 - x is at least 2^-bits.
    bits = form.precision + form.max_exponent.bit_length()
    yield Polynomial(
        "normal_tail",
        "√2 erf⁻¹(x) / x from √w - 4, for the greater w that a random draw can have.",
        lambda y: quantile((y + 4) ** 2),
        lambda y: 1 / quantile((y + 4) ** 2),
        (mpf(-1.5), mp.sqrt(bits * mp.ln2) - 4),
        2 * form.roundoff,
    )


def stirling_offset() -> mpf:
    return (mp.log(2 * mp.pi) - 1) / 2


def of_root(function: Function) -> Function:
    """An even function, in terms of its argument's square."""
    return lambda square: function(mp.sqrt(square))


def fit(polynomial: Polynomial, form: Format) -> list[mpf]:
    """The coefficients, from the highest power down."""
    low, high = polynomial.interval
    nodes = [(low + high + (high - low) * mp.cospi(mpf(2 * i + 1) / (2 * NODES))) / 2 for i in range(NODES)]
    samples = [(x, polynomial.function(x), polynomial.weight(x)) for x in nodes]
    limit = 32
    moments = [mp.fsum(w**2 * x**n for x, _, w in samples) for n in range(2 * limit)]
    projections = [mp.fsum(w**2 * x**n * y for x, y, w in samples) for n in range(limit)]

    for count in range(2, limit):
        rounded: list[mpf] = []
        for first in range(count):
            free = range(first, count)
            gram = [[moments[i + j] for j in free] for i in free]
            rest = [projections[i] - mp.fdot(rounded, moments[i : i + first]) for i in free]
            rounded.append(form.round(mp.lu_solve(gram, rest)[0]))
        rounded.reverse()
        if all(abs(w * (mp.polyval(rounded, x) - y)) <= polynomial.tolerance for x, y, w in samples):
            return rounded
    raise ArithmeticError(f"no polynomial is close enough for {polynomial.name} at {form.precision} bits")


def listed(items: list[str], indent: int) -> str:
    """An array that starts at `indent`, in lines of at most 120 columns."""
    margin, text = " " * indent, ", ".join(items)
    if indent + len(text) + 3 <= 120:
        return f"[{text}]"
    lines = textwrap.fill(text, 120, initial_indent=margin + "    ", subsequent_indent=margin + "    ")
    return f"[\n{lines}\n{margin}]"


def main() -> None:
    print("//! The constants and polynomials, each for `f32` and then for `f64`. Do not edit this file, but run")
    print("//! `python3 scripts/coefficients.py > sycl-rs/src/math/coefficients.rs`.")
    print('#![expect(clippy::approx_constant, reason = "all are derived in one way")]\n')
    print("use super::format::{constants, polynomials};\nuse super::wide::Wide;\n")

    print("constants! {")
    for (doc, declaration, single), (_, _, double) in zip(*map(constants, FORMATS), strict=True):
        print(f"    /// {doc}\n    {declaration} =\n        {single},\n        {double};")
    print("}\n\npolynomials! {")
    for versions in zip(*map(polynomials, FORMATS), strict=True):
        fits = ([form.literal(c) for c in fit(version, form)] for version, form in zip(versions, FORMATS, strict=True))
        single, double = (listed(coefficients, 8) for coefficients in fits)
        print(f"    /// {versions[0].doc}\n    {versions[0].name} =\n        {single},\n        {double};")
    print("}\n")

    print("/// π/4, in units of 2⁻⁶⁴.")
    print(f"pub(super) const EIGHTH_TURN: u64 = {int(mp.nint(mp.ldexp(mp.pi, 62))):#x};\n")
    # The largest number's last bit has the weight 2^971, and a reduction reads four words from there.
    count = 971 // 64 + 4
    with mp.workprec(64 * (count + 1)):
        words = [f"{int(mp.ldexp(2 / mp.pi, 64 * (i + 1))) % 2**64:#018x}" for i in range(count)]
    print("/// The bits of 2/π after the point.\n#[rustfmt::skip]")
    print(f"pub(super) const TWO_OVER_PI: [u64; {count}] = {listed(words, 0)};")


if __name__ == "__main__":
    main()
