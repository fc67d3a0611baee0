"""A Jupyter server extension that saves a slider as its still picture.

A widget dies with its kernel, and a notebook that still names one reopens with "model not found".
The wheel switches the extension on, with extension.json.
"""

from typing import Any

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def keep_stills(cells: list[dict[str, Any]]) -> None:
    """Take the widget from each output that also holds a described picture, as a slider's does."""
    for cell in cells:
        for output in cell.get("outputs", []):
            if "alt" in output.get("metadata", {}).get("image/png", {}):
                output["data"].pop(WIDGET_VIEW, None)


def _before_save(model: dict[str, Any], **_: Any) -> None:
    if model["type"] == "notebook":
        keep_stills(model["content"]["cells"])


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(_before_save)
