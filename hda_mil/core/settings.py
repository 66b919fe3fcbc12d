"""What the settings of all stages have in common."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

Item = TypeVar("Item")


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a wrong word, or else all of them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    return f"Choose from {', '.join(by_lower_case.values())}."


def one_of(word: str, choices: Collection[str], what: str) -> str:
    """The choice that a word names in any letter case. `what` says what is chosen, for the error."""
    if word.lower() not in choices:
        raise ValueError(f"unknown {what} {word!r}. {suggest(word, choices)}")
    return word.lower()


def _as_list(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.strip("[]").split(",")]
    return [value] if isinstance(value, int | float) else value


def _without_repeats(values: tuple[Item, ...]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(values))


Several = Annotated[tuple[Item, ...], Field(min_length=1), BeforeValidator(_as_list), AfterValidator(_without_repeats)]
"""A list, which may be typed as one value or as `a,b`."""


class Settings(BaseModel):
    """One table of a recipe."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        """Refuse unknown keys, and take a choice in any letter case."""
        if not isinstance(table, dict):
            return table
        for key in table:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(key, cls._known_keys())}")
        choices = {key for key in table if get_origin(cls.model_fields[key].annotation) is Literal}
        return {
            key: value.lower() if key in choices and isinstance(value, str) else value for key, value in table.items()
        }

    @classmethod
    def _known_keys(cls) -> list[str]:
        """This table's keys, and those of the tables inside it as `table.key`."""
        keys = list(cls.model_fields)
        for name, field in cls.model_fields.items():
            if isinstance(field.default, Settings):
                keys += [f"{name}.{key}" for key in field.default._known_keys()]
        return keys
