"""What every result can do."""

import html
import json
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from ludolab.api.saving import Files, OutputFolder
from ludolab.arena.provenance import json_header


class Report(ABC):
    """The answer of a public function: as data, as text, and as a page."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Plain data, with no NaN or infinity: what `--json` prints. Subclasses add to this header."""
        return json_header()

    @abstractmethod
    def summary(self) -> str:
        """Plain text for a terminal, verdict first."""

    @abstractmethod
    def html(self) -> str:
        """One self-contained page that works offline."""

    def shareable_json(self) -> dict[str, Any]:
        """What `report.json` holds: `to_json`, with any paths cut down to file names."""
        return self.to_json()

    def inputs(self) -> list[str]:
        """The files that it was made from, where one could be an earlier result that `save` would replace."""
        return []

    def files(self) -> dict[str, str | bytes]:
        """What `save` writes, by file name. Results with more to keep add to this."""
        return {"report.html": self.html(), "report.json": json.dumps(self.shareable_json(), indent=1)}

    def files_for(self, folder: OutputFolder) -> Files:
        """`files`, named to suit what a folder holds already."""
        return self.files()

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the page, the data and any other files into a folder. They replace only earlier results.

        Raises:
            InputError: if any other file is in the way. Nothing is written then.
        """
        output = OutputFolder(folder, self.inputs())
        return output.write(self.files_for(output))

    def __init_subclass__(cls) -> None:
        # Set on each class, since `dataclass` would otherwise add one that prints pages of tables.
        cls.__repr__ = cls.summary  # type: ignore[method-assign, assignment]

    def _repr_html_(self) -> str:
        page = html.escape(self.html())
        return f'<iframe srcdoc="{page}" width="100%" height="720" style="border:0"></iframe>'
