"""The networks, in torch, and the one loop that trains them."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facelib.deep.jla import JLA

__all__ = ["JLA"]


def __getattr__(name: str) -> Any:
    # On first use, so that finding faces with MTCNN does not import the training loop.
    if name == "JLA":
        from facelib.deep.jla import JLA

        return JLA
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
