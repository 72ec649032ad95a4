"""The base of every group of settings: checked, frozen, and strict about unknown keys."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from ritornel.errors import InputError, unknown_name

Value = TypeVar("Value")


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
    added: ClassVar[tuple[str, ...]] = ()  # settings that are newer than some stored checkpoints

    def identity(self) -> dict[str, Any]:
        """The values, for a digest. An `added` setting counts only if it is changed, so older digests still match."""
        fields = type(self).model_fields
        return self.model_dump(exclude={name for name in self.added if getattr(self, name) == fields[name].default})

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Build from a user's values, which may all be strings; a mistake becomes one `InputError`."""
        for key in values:
            if key not in cls.model_fields:
                raise unknown_name("setting", key, cls.model_fields)
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem["msg"].removeprefix("Value error, ")
            if problem["loc"]:
                cause = f"{problem['loc'][0]}={problem['input']}: {cause[0].lower()}{cause[1:]}"
            raise InputError(cause) from None


def as_keywords(pairs: Iterable[tuple[str, Value]], source: object = None) -> dict[str, Value]:
    """A user's settings by their Python names. One that has two values is refused, since either would be ignored."""
    settings: dict[str, Value] = {}
    for name, value in pairs:
        if (first := settings.setdefault(name.replace("-", "_"), value)) is not value and first != value:
            raise InputError(f"{name} is given more than once: {first}, {value}", source)
    return settings
