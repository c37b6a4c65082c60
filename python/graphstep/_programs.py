"""Finds and calls the compiled programs."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

Report = dict[str, Any]

# OpenCV and PyQt point these at their own Qt, whose plugins would crash ours.
FOREIGN_QT = ("QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR")
KEYBOARD_DATA = {"XKB_CONFIG_ROOT": "/usr/share/X11/xkb", "XLOCALEDIR": "/usr/share/X11/locale"}
COULD_NOT_BE_DONE = 2


class Error(Exception):
    """A command could not be done. The message names the file or node, and the cause."""


def program() -> Path:
    """The variable GRAPHSTEP names another one, such as a checkout's."""
    return Path(os.environ.get("GRAPHSTEP") or Path(__file__).with_name("programs") / "graphstep")


def environment() -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items() if name not in FOREIGN_QT}
    fonts = program().with_name("fonts.conf")
    # Bundled libraries would look for their data where they were built.
    return {**KEYBOARD_DATA, **variables, "FONTCONFIG_FILE": str(fonts)} if fonts.exists() else variables


def _text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, (tuple, list)) else str(value)


def flags(options: Mapping[str, object]) -> list[str]:
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, Mapping):
            words += [f"{flag}={key}={_text(item)}" for key, item in value.items()]
        elif isinstance(value, (tuple, list)):
            words += [f"{flag}={item}" for item in value]
        elif value is not None and value is not False:
            words.append(f"{flag}={value}")
    return words


def call(command: str, operands: Sequence[object], options: Mapping[str, object]) -> str:
    """Returns what the command prints. A finding, such as a conflict, is no error."""
    words = [str(program()), command, *flags(options), "--", *map(str, operands)]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace", env=environment())
    if not 0 <= done.returncode < COULD_NOT_BE_DONE:
        raise Error(done.stderr.strip().removeprefix("graphstep: ") or f"graphstep ended with status {done.returncode}")
    return done.stdout


def report(command: str, operands: Sequence[object], options: Mapping[str, object]) -> Report:
    return json.loads(call(command, operands, {**options, "json": True}))
