"""A board's limits, from a TOML file."""

import os
import re
from typing import Any, NamedTuple

from pocketsv.errors import BudgetError, FormatError, UsageError

_MODEL_FILE = "/proc/device-tree/model"
_MOST_BYTES = 1 << 16
_UNITS: dict[str, dict[str, float]] = {
    "bytes": {"B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30},
    "count": {"k": 1e3, "M": 1e6, "G": 1e9},
    "seconds": {"ms": 1e-3, "s": 1},
    "hertz": {"MHz": 1e6, "GHz": 1e9},
}
ARCHITECTURES = ("arm64", "armhf", "armv6")
JOBS = ("verify", "enroll", "listen_second")
MEMORY_BUDGETS = (
    "model_bytes",
    "voiceprint_bytes",
    "store_bytes",
    "working_memory",
    "resident_memory",
)
_WORD_COUNTS = ("multiply_adds.answer", "multiply_adds.enroll_words")
VOCABULARY_BUDGETS = ("vocabulary_bytes", *_WORD_COUNTS)  # a profile without them takes none
_COUNTED = ("multiply_adds", "arm64_instructions", "armhf_instructions")
_LARGE_BUDGETS = {  # by their keys
    **{f"large.{budget}": budget for budget in MEMORY_BUDGETS if budget != "store_bytes"},
    **{f"large.{job}": f"multiply_adds.{job}" for job in ("verify", "enroll")},
    **{f"large.{budget.split('.')[-1]}": budget for budget in VOCABULARY_BUDGETS},
}


class Profile(NamedTuple):
    name: str
    processor: str
    clock_hz: float
    instructions_per_cycle: float
    architectures: tuple[str, ...]
    boards: tuple[str, ...]  # parts of the board's own model name
    recipe: str
    longest_phrase: float
    most_voiceprints: int
    budgets: dict[str, int]  # such as "store_bytes" and "multiply_adds.verify"
    spare_memory: int  # the resident memory that the board can give, whatever the budget
    large: dict[str, int]  # the budgets that differ for that recipe; empty if it has no room
    text: str

    def for_recipe(self, name: str) -> "Profile":
        if name != "large":
            return self
        if not self.large:
            raise BudgetError(
                f"profile {self.name} has no room for the recipe large: use --recipe {self.recipe},"
                " or a Pi 3 or later"
            )
        uncounted = {k: allowed for k, allowed in self.budgets.items() if "instructions" not in k}
        return self._replace(recipe=name, budgets=uncounted | self.large)

    def require(self, budget: str, used: float, advice: str) -> None:
        limits = {"longest_phrase": self.longest_phrase, "most_voiceprints": self.most_voiceprints}
        allowed = limits[budget] if budget in limits else self.budgets[budget]
        if used > allowed:
            amounts = (amount(budget, value) for value in (used, used - allowed, allowed))
            raise BudgetError(
                "{} would be {}, which is {} over the {} that profile {} allows: {}".format(
                    budget, *amounts, self.name, advice
                )
            )


def amount(budget: str, value: float) -> str:
    """A quantity in the unit that suits its budget."""
    if budget in ("longest_phrase", "most_voiceprints"):
        return f"{value:.3g} s" if budget == "longest_phrase" else f"{value:.0f}"
    units = ("B", "kB", "MB", "GB") if budget.endswith("bytes") else ("", "k", "M", "G")
    base = 1000
    if budget.endswith("memory"):
        base, units = 1024, ("B", "KiB", "MiB", "GiB")
    power = sum(value >= base**n for n in (1, 2, 3))
    return f"{value / base**power:.4g} {units[power]}".strip()


def folder() -> str:
    """A wheel carries the profiles inside the package; a checkout has them beside it."""
    package = os.path.dirname(__file__)
    inside = os.path.join(package, "firmware_profiles")
    return (
        inside if os.path.isdir(inside) else os.path.join(package, os.pardir, "firmware_profiles")
    )


def shipped_names() -> list[str]:
    return sorted(name[:-5] for name in os.listdir(folder()) if name.endswith(".toml"))


def active(chosen: "str | os.PathLike[str] | None" = None) -> Profile | None:
    """The chosen profile, or POCKETSV_PROFILE's, or this board's. "none" is no profile."""
    chosen = os.fspath(chosen or os.environ.get("POCKETSV_PROFILE", ""))
    if chosen:
        return None if chosen == "none" else load(chosen)
    return for_board(model) if (model := board_model()) else None


def board_model() -> str:
    try:
        with open(_MODEL_FILE, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def for_board(model: str) -> Profile | None:
    """The longest match wins, as "Zero 2" over "Zero"."""
    fits = [(len(b), p) for p in map(load, shipped_names()) for b in p.boards if b in model]
    return max(fits, key=lambda fit: fit[0])[1] if fits else None


def load(name: str) -> Profile:
    import tomllib

    path = os.path.join(folder(), f"{name}.toml") if name in shipped_names() else name
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(_MOST_BYTES)
        if len(text) == _MOST_BYTES:
            raise ValueError(f"it is over {_MOST_BYTES} characters")
        return _parse(os.path.basename(name).removesuffix(".toml"), text, tomllib.loads(text))
    except OSError as error:
        raise UsageError(
            f"there is no profile {name!r} ({error.strerror}): name a TOML file, or one of"
            f" {', '.join(shipped_names())}"
        ) from error
    except UnicodeDecodeError as error:
        raise FormatError(f"profile {name} is not UTF-8 text: save it as UTF-8") from error
    except ValueError as error:
        raise FormatError(f"profile {name} is wrong: {error}") from error


def _parse(name: str, text: str, table: dict[str, Any]) -> Profile:
    values: dict[str, Any] = {}
    for key, value in table.items():
        inner = value if isinstance(value, dict) else {"": value}
        for part, setting in inner.items():
            if (full := f"{key}.{part}".strip(".").lower()) in values:
                raise ValueError(f"{full} is given twice")
            values[full] = setting
    plain = ["processor", "clock", "instructions_per_cycle", "architectures", "boards", "recipe"]
    plain += ["longest_phrase", "most_voiceprints"]
    memory = {budget: f"memory.{budget}" for budget in MEMORY_BUDGETS}
    compute = [f"{kind}.{job}" for kind in _COUNTED for job in JOBS]
    spare = "memory.spare_memory"
    for_words = {"vocabulary_bytes": "memory.vocabulary_bytes"}
    known = [*plain, *memory.values(), spare, *compute, *for_words.values(), *_WORD_COUNTS]
    known += _LARGE_BUDGETS
    if values.keys() & {*for_words.values(), *_WORD_COUNTS}:
        memory, compute = memory | for_words, [*compute, *_WORD_COUNTS]
    for key in sorted(values.keys() - known):
        import difflib

        raise ValueError(
            f"it has no key {key}: did you mean {difflib.get_close_matches(key, known, 1, 0)[0]}?"
        )

    def get(key: str, kinds: Any, wanted: str, choices: tuple[str, ...] = ()) -> Any:
        if key not in values:
            raise ValueError(f"{key} is missing: add it")
        value = values[key]
        items = value if isinstance(value, list) else [value]
        sound = isinstance(value, kinds) and (
            kinds is not list or all(isinstance(i, str) for i in items)
        )
        if not sound or (choices and not (items and set(items) <= set(choices))):
            raise ValueError(
                f"{key} cannot be {value!r}: give {wanted} {', '.join(choices)}".strip()
            )
        if isinstance(value, int | float) and not value > 0:
            raise ValueError(f"{key} cannot be {value!r}: give a number over 0")
        return value

    def quantity(key: str, kind: str) -> float:
        wanted = f"a number and a unit, in quotes: the units are {', '.join(_UNITS[kind])}"
        parts = re.fullmatch(r"\s*(\d{1,12}(?:\.\d+)?)\s*(\S+)\s*", get(key, str, wanted))
        if not parts or parts[2] not in _UNITS[kind]:
            raise ValueError(f"{key} cannot be {values[key]!r}: give {wanted}")
        return float(parts[1]) * _UNITS[kind][parts[2]]

    budgets = {budget: round(quantity(key, "bytes")) for budget, key in memory.items()}
    for key in compute:
        if key in values or key.startswith("multiply_adds"):
            budgets[key] = round(quantity(key, "count"))
    large = {
        budget: round(quantity(key, "count" if budget.startswith("multiply_adds") else "bytes"))
        for key, budget in _LARGE_BUDGETS.items()
        if values.keys() & _LARGE_BUDGETS
    }
    return Profile(
        name,
        get("processor", str, "text"),
        max(quantity("clock", "hertz"), 1),
        get("instructions_per_cycle", int | float, "a number"),
        tuple(get("architectures", list, "a list from", ARCHITECTURES)),
        tuple(get("boards", list, "a list of names")),
        get("recipe", str, "one of", ("pocket", "siohan")),
        quantity("longest_phrase", "seconds"),
        get("most_voiceprints", int, "a whole number"),
        budgets,
        round(quantity(spare, "bytes")) if spare in values else budgets["resident_memory"],
        large,
        text,
    )
