"""JSON that is safe to print."""

import json


def dump(document: object) -> str:
    """CI runners obey `##[command]` anywhere in a line of a log, so its second # is spelt as an escape."""
    return json.dumps(document).replace("##", "#\\u0023") + "\n"
