"""StackSeg's napari plugin: paint, watch the prediction follow, correct it, and segment the whole stack."""

from typing import TYPE_CHECKING, Any

from ._reader import get_reader

if TYPE_CHECKING:
    from ._widget import StackSegWidget as StackSegWidget

__all__ = ["get_reader"]


def __getattr__(name: str) -> Any:
    if name != "StackSegWidget":
        raise AttributeError(f"module 'stackseg.napari' has no attribute {name!r}")
    from ._widget import StackSegWidget  # The reader needs no Qt.

    return StackSegWidget
