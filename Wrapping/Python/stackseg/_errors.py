import re

_SWITCHES = ("compress", "ignore-spacing", "overwrite", "resample")
_OPTION = re.compile(r"(?<![^\s(])--([a-z][a-z-]*)(?: (-?\d+\b|none\b|mask\b|cells\b))?")


def _as_keyword(option: re.Match[str]) -> str:
    name, value = option[1].replace("-", "_"), option[2]
    if option[1] in _SWITCHES:
        return f"{name}=True"
    return f'{name}="{value}"' if value and value.isalpha() else f"{name}={value}" if value else f"`{name}`"


def with_keywords(message: str) -> str:
    """Rewrites the options that the engine names as Python spells them."""
    return _OPTION.sub(_as_keyword, message)


class Error(ValueError):
    """Input or options that StackSeg can't use. The message names the cause and the way out."""

    #: The engine's own words, which name options as the command line does.
    command_message: str | None = None

    @classmethod
    def from_engine(cls, message: str) -> "Error":
        error = cls(with_keywords(message))
        error.command_message = message
        return error


Error.__module__ = "stackseg"
