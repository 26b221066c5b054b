"""Writes the man pages and the completion for bash.

    generate.py SHARE_DIRECTORY DESCRIPTION.json pmtap.h completion.sh
"""

import json
import shlex
import sys
from pathlib import Path
from typing import Any, Dict, Iterator, Tuple

import api_page
import pages

PATH_VALUES = {"FILE": "paths", "PATH": "paths", "DIR": "directories"}


def value_kind(option: Any) -> str:
    """What follows an option, in the terms of completion.sh."""
    if option["choices"]:
        return " ".join(["list" if option["is_list"] else "words", *option["choices"]])
    if option["name"] == "set":
        return "setting"
    literals = [word for word in option["value"].split("|") if word.islower()]  # as in ID|all
    return PATH_VALUES.get(option["value"]) or " ".join(["words", *literals])


def command_rows(command: Any, backends: str) -> Iterator[Tuple[str, str]]:
    name, operands = command["name"], command["operands"]
    yield f"operands {name}", f"words {backends}" if operands == "backends" else operands
    yield f"options {name}", " ".join(f"--{option['name']}" for option in command["options"])
    for option in command["options"]:
        if option["value"]:
            yield f"value {name} --{option['name']}", value_kind(option)
        if option["value"] and option["letter"]:
            yield f"value {name} -{option['letter']}", value_kind(option)


def completion_table(product: Any) -> str:
    backends = " ".join(product["backends"])
    keys = {f"{key['section']}.{key['key']}".lstrip("."): key for key in product["keys"]}
    rows: Dict[str, str] = {
        "commands": " ".join(command["name"] for command in product["commands"]),
        "keys": " ".join(f"{name}=" for name in keys),
        "key backends": f"list auto none {backends}",
    }
    for name, key in keys.items():
        if key["type"] != "text":
            rows[f"key {name}"] = "words on off" if key["type"] == "switch" else "words"
    for command in product["commands"]:
        rows.update(command_rows(command, backends))
    lines = [f"    [{shlex.quote(name)}]={shlex.quote(row)}\n" for name, row in rows.items()]
    return f"\ndeclare -gA _pmtap_table=(\n{''.join(lines)})\n"


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def main() -> None:
    share = Path(sys.argv[1])
    description, header, script = (Path(name).read_text("utf-8") for name in sys.argv[2:])
    product = json.loads(description)
    manual = [pages.overview(product), pages.settings(product)]
    manual += [pages.command(product, command) for command in product["commands"]]
    for page in [*manual, api_page.api(header, product["version"])]:
        write(share / page.path, page.source())
    write(share / "bash-completion/completions/pmtap", script + completion_table(product))


if __name__ == "__main__":
    main()
