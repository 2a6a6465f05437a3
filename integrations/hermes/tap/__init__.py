"""tap's tools for Hermes Agent. Each gives a JSON string, whatever happens."""

import json
from typing import Any, Callable

from .server import Server

TEXT, WHOLE, SWITCH = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
TEXTS = {"type": "array", "items": TEXT}
MANNER = {"full": SWITCH, "selector": TEXT, "render": SWITCH}

# Each tool's name in `tap mcp`, its description, its arguments, and those of them that are required.
TOOLS: dict[str, tuple[str, str, dict[str, Any], list[str]]] = {
    "tap_list": (
        "tap_list",
        "List taps: saved commands that give a website's data as rows. With a site or words, also their arguments.",
        {"query": TEXT, "site": TEXT},
        [],
    ),
    "tap_run": (
        "tap_run",
        "Run a tap. Gives columns, and rows as arrays.",
        {"site": TEXT, "name": TEXT, "args": {"type": "object"}, "limit": WHOLE, "columns": TEXTS},
        ["site", "name"],
    ),
    "tap_read": (
        "web_read",
        "A page's main content as Markdown; with `full`, the whole page; with a CSS `selector`, a part.",
        {"url": TEXT, **MANNER},
        ["url"],
    ),
    "tap_crawl": (
        "web_crawl",
        "A site's pages as Markdown, by following its links. Patterns are such as /docs/*.",
        {"url": TEXT, "max_pages": WHOLE, "max_depth": WHOLE, "include": TEXTS, "exclude": TEXTS, **MANNER},
        ["url", "max_pages", "max_depth"],
    ),
    "tap_next_page": ("next_page", "More of any tap result that had a cursor.", {"cursor": TEXT}, ["cursor"]),
}


def _handler(server: Server, tool: str) -> Callable[..., str]:
    def handle(args: Any = None, **_: Any) -> str:
        try:
            return server.call(tool, args or {})
        except TimeoutError as error:
            fault = ("timeout", str(error), "Ask for less, or raise TAP_PLUGIN_TIMEOUT.")
        except Exception as error:
            fault = ("config", f"tap could not be used: {error}", "Put tap on the PATH, or name it in TAP_BIN.")
        return json.dumps({"error": dict(zip(("code", "message", "hint"), fault))})

    return handle


def register(ctx: Any) -> None:
    server = Server()
    for name, (tool, description, properties, required) in TOOLS.items():
        parameters = {"type": "object", "properties": properties, "required": required}
        schema = {"name": name, "description": description, "parameters": parameters}
        ctx.register_tool(name=name, toolset="tap", schema=schema, handler=_handler(server, tool))
