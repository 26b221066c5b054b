"""Turns the style sheet and the script of the HTML pages into C, for tools/html/assets.h."""

import base64
import hashlib
from pathlib import Path
from typing import Any


def _definition(name: str, data: bytes) -> str:
    """An array and not a literal, whose length C limits."""
    characters = [f"'\\x{byte:02x}'" for byte in data + b"\0"]
    lines = [", ".join(characters[i:][:12]) for i in range(0, len(characters), 12)]
    return f"const char {name}[] = {{\n" + ",\n".join(lines) + "};\n"


def _write(target: Any, source: Any, env: Any) -> None:
    style, script = (file.get_contents() for file in source)
    digest = base64.b64encode(hashlib.sha256(script).digest())
    strings = {"page_css": style, "page_js": script, "page_js_sha256": digest}
    definitions = "".join(_definition(name, data) for name, data in strings.items())
    Path(target[0].abspath).write_text('#include "html/assets.h"\n' + definitions)


def html_object(env: Any) -> Any:
    """An object file with both, in the current directory."""
    sources = ["#tools/html/page.css", "#tools/html/page.js"]
    return env.Object(env.Command("html_assets.c", sources, env.Action(_write, "embed   $SOURCES")))
