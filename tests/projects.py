"""A project in the working folder, and `hmmproof check` on it."""

import json
from pathlib import Path

from click.testing import CliRunner

from hmmproof.cli import main

DEFINITION = r"$$\beta_t(i) = p(x_{t+1:T} \mid z_t = i)$$"
TRUE, FALSE, UNKNOWN = r"$$\beta_T(i) = 1$$", r"$$\beta_T(i) = 2$$", r"$$\beta_t(i) = \mystery$$"


def write(name, *paragraphs):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(("\n\n".join(paragraphs) + "\n").encode())


def settings(*lines, folder="."):
    write(f"{folder}/pyproject.toml", "[tool.hmmproof]", *lines)


def check(*arguments, input=None):
    """In this process, unless `--jobs` says otherwise."""
    return CliRunner().invoke(
        main, ["check", "-j1", *arguments], input=input, catch_exceptions=False
    )


def verdicts(*arguments, input=None):
    """By file, those that are no definition, or its error."""
    files = json.loads(check("--format", "json", *arguments, input=input).stdout)["files"]
    return {
        file["path"]: file["error"]
        or " ".join(s["verdict"] for s in file["steps"] if s["verdict"] != "definition")
        for file in files
    }
