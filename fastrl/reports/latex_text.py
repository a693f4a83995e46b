"""Names and numbers as LaTeX. A name stays text, whatever it holds."""

import math
import unicodedata

from ..text import printable

NULL = "--"
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
    " upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_SYMBOLS = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True))
_SYMBOLS |= {"ℵ": "aleph", "×": "times", "±": "pm", "≤": "leq", "≥": "geq"}
_WORDS = {"\\": "backslash", "^": "asciicircum", "~": "asciitilde", "<": "less", ">": "greater"}
_WORDS |= {"|": "bar", "`": "asciigrave", "…": "ellipsis", "–": "endash", "—": "emdash"}
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"\\text{name}{{}}" for character, name in _WORDS.items()}
    | {character: f"\\ensuremath{{\\{name}}}" for character, name in _SYMBOLS.items()}
    | {character: f"{{{character}}}" for character in "[*"}  # A row's \\ would take them.
    | {'"': '\\texttt{"}'}
)
_ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327"  # those of TeX's default fonts
_MOST_DIGITS = 7


def escaped(name: object) -> str:
    text = unicodedata.normalize("NFC", printable(name)).translate(_ESCAPES)
    return text.replace("--", "-{}-").replace("--", "-{}-")


def beyond_pdftex(text: str) -> list[str]:
    """The characters at which pdfLaTeX would stop."""

    def is_known(character: str) -> bool:
        letter, *accents = list(unicodedata.normalize("NFD", character))
        is_latin = letter.isascii() or letter in "ßøØæÆœŒłŁ"
        return is_latin and ord(character) < 0x180 and set(accents) <= set(_ACCENTS)

    return sorted(character for character in set(text) if not is_known(character))


def estimate(value: float, low: float, high: float, *, bold: bool = False, mark: str = "") -> str:
    """A value and the reach of its interval, to two digits of that or else four of its own."""
    if not math.isfinite(value):
        return NULL
    reach = max(value - low, high - value)
    has_interval = math.isfinite(reach) and reach > 1e-12 * abs(value)
    leading = _power(max(abs(value), reach) if has_interval else abs(value))
    last = max(_power(reach) - 1, leading + 1 - _MOST_DIGITS) if has_interval else leading - 3
    exponent = 0 if -4 <= leading < 9 else leading

    def written(number: float) -> str:
        rounded = round(number, -last if has_interval or exponent else max(-last, 0)) + 0.0
        return f"{rounded / 10.0**exponent:,.{max(exponent - last, 0)}f}".replace(",", "{,}")

    text = f"\\mathbf{{{written(value)}}}" if bold else written(value)
    if has_interval:
        text += f"^{{+{written(high - value)}}}_{{-{written(value - low)}}}"
    return f"${text}" + f" \\times 10^{{{exponent}}}" * bool(exponent) + f"${mark}"


def _power(size: float) -> int:
    return math.floor(math.log10(size)) if size > 1e-300 else 0
