"""``run.json``, which says how a folder of results was made."""

import json
from collections.abc import Mapping
from typing import Any

from shapesight.core.version import VERSION
from shapesight.io.atomic import write_text
from shapesight.io.outputs import Outputs

RECORD = "run.json"


def write_run_record(out: Outputs, settings: Mapping[str, Any], **totals: Any) -> None:
    """Write the version, the settings as ``to_json`` gives them, and the totals."""

    def public(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(public, value))
        return out.shown(value) if isinstance(value, str) else value

    record = {"version": VERSION, "settings": {name: public(each) for name, each in settings.items()}}
    write_text(out.path(RECORD), json.dumps(record | totals, indent=2) + "\n")
