"""The marks that stand beside a number: a currency, a unit, or a multiplier such as the K of $950K."""

import re
from typing import Literal, NamedTuple

# Whether K, M and B multiply: never, where they can mean nothing else, or always.
Multipliers = Literal["never", "plain", "always"]

POWERS = {"k": 3, "thousand": 3, "lakh": 5, "m": 6, "mn": 6, "mio": 6, "million": 6}
POWERS |= {"crore": 7, "b": 9, "bn": 9, "billion": 9, "t": 12, "tn": 12, "trillion": 12}
MULTIPLIER = re.compile(rf"(?P<gap> ?)(?P<word>{'|'.join(POWERS)})(?:(?<=..\w)s)?(?P<rest>[ $€£¥₹₩₽].*)?", re.I)
RAISED = str.maketrans("23", "²³")
PLURAL = re.compile(r"(?<=ch)es\b|(?<=\w\w)s\b")
# What is left of the plural of story, child, Jahr or Stunde, and the singular's own last vowel.
ENDING = re.compile(r"(?<=\w{3})(ie|y|ren|en|e)$")
SPELLINGS = {
    "$": "us$ usd dollar",
    "€": "eur euro",
    "£": "gbp",
    "%": "percent pct",
    "year": "y yr",
    "month": "mo",
    "day": "d",
    "h": "hr hour",
    "min": "minute",
    "s": "sec second",
    "kg": "kilo kilogram",
    "g": "gram",
    "m": "metre meter",
    "ft": "foot feet",
    "in": "inch",
    "person": "people",
}
USUAL = {other: usual for usual, others in SPELLINGS.items() for other in others.split()}
COMMON = {*SPELLINGS, "mg", "lb", "oz", "mm", "cm", "km", "m²", "m³", "ml", "ms", "kw", "kwh", "mb", "gb"}


class Marks(NamedTuple):
    currency: str  # what stands before the digits
    suffix: str  # what follows them, with any space

    @property
    def multiplier(self) -> str:
        match = MULTIPLIER.fullmatch(self.suffix)
        return match["word"].lower() if match else ""

    def split(self, multipliers: Multipliers) -> tuple[float, "Marks"]:
        """The factor that these marks multiply by, and the marks that are left."""
        match = MULTIPLIER.fullmatch(self.suffix)
        if not match or multipliers == "never":
            return 1.0, self
        word, rest = match["word"], match["rest"] or ""
        # 5m may be metres, 5t tonnes, and 300 K may be kelvin.
        is_plain = self.currency or rest or len(word) > 1 or not (match["gap"] or word in "mt")
        if is_plain or multipliers == "always":
            return 10.0 ** POWERS[word.lower()], Marks(self.currency, rest)
        return 1.0, self

    @property
    def unit(self) -> str:
        """As it is written, but $5 USD names its unit only once."""
        suffix = self.suffix.strip().translate(RAISED)
        return self.currency + ("" if unit_key(suffix) == unit_key(self.currency) else suffix)

    @property
    def key(self) -> str:
        return unit_key(self.unit)

    @property
    def is_surely_a_unit(self) -> bool:
        """The a of 2a may be a part of a label, and the O of 1O a slip of the finger."""
        return (
            bool(self.currency)
            or not self.suffix[:1].isalpha()
            or (self.key in COMMON and self.suffix not in ("d", "y"))
        )


def unit_key(unit: str) -> str:
    """What the spellings of one unit have in common: years and yr, or $ and USD."""
    singular = PLURAL.sub("", unit.strip().translate(RAISED).casefold()).strip(".,")
    return ENDING.sub("", re.sub("[ .,]", "", USUAL.get(singular, singular)))
