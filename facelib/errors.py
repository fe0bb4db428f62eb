"""The error that stands for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, parameter or setting that cannot be used. The message names it and says why."""

    def _render_traceback_(self) -> list[str]:
        """IPython, and so papermill, shows this in place of a traceback."""
        return [f"InputError: {self}"]


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that suggests the valid name most like a misspelt one, if any is."""
    return "".join(f" Did you mean '{match}'?" for match in get_close_matches(name, list(valid), n=1))
