"""Records which of the project's lines run, and the values that its functions end with."""

import collections
import os
import sys
import threading
from typing import Any, Callable, Dict, List, Optional, Set, Tuple

from .. import context
from ..context import internal, project_path, wrap

GENERATED = "__autograph_generated_file"


class Lines:
    def __init__(self) -> None:
        self.hits: Set[Tuple[int, str, int]] = set()
        self.step = -1
        self.count = 0
        self.on_call: List[Callable[[Any], None]] = []
        self.on_return: Optional[Callable[[Any, Any], None]] = None
        self._wanted: Dict[str, bool] = {}

    def install(self) -> None:
        wrap(internal("autograph.impl.api"), "_convert_actual", _keep_source_map)
        threading.settrace(self._enter)
        sys.settrace(self._enter)

    def executed(self) -> Dict[int, List[str]]:
        """Places by step. Code that AutoGraph converted counts for the lines it came from."""
        found: Dict[int, List[str]] = collections.defaultdict(list)
        for step, filename, line in list(self.hits):
            found[step] += filter(None, [context.location(filename, line)])
        return found

    def _enter(self, frame: Any, event: str, argument: Any) -> Any:
        filename = frame.f_code.co_filename
        wanted = self._wanted.get(filename)
        if wanted is None:
            is_generated = os.path.basename(filename).startswith(GENERATED)
            wanted = self._wanted[filename] = is_generated or bool(project_path(filename))
        if not wanted:
            return None
        for listener in self.on_call:
            listener(frame)
        return self._step

    def _step(self, frame: Any, event: str, argument: Any) -> Any:
        if event == "line":
            self.count += 1
            self.hits.add((self.step, frame.f_code.co_filename, frame.f_lineno))
        elif event == "return" and self.on_return is not None:
            self.on_return(frame, argument)
        return self._step


def _keep_source_map(convert: Any, *args: Any, **kwargs: Any) -> Any:
    converted = convert(*args, **kwargs)
    for generated, origin in converted.ag_source_map.items():
        place = context.location(origin.loc.filename, origin.loc.lineno)
        if place:
            context.origins.setdefault(generated.filename, {})[generated.lineno] = place
    return converted
