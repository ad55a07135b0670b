"""How long the language server takes to answer an edit, against `python -c "import sympy"`.

    python benchmarks/server.py [DOCUMENT...] [--edits 20]

Each edit types or changes one character, at a place that no earlier one has touched, and is then
undone. The time runs from sending the text to getting its diagnostics. Beside it is the processor's
time in the server, which other work on the machine disturbs less; that needs Linux.
"""

import argparse
import asyncio
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from checking import DEFINITIONS, PROOFS, formulas
from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

from hmmproof.checking import check_source

PAGES = "forward-backward", "backward-and-xi", "viterbi", "baum-welch"


def sympy_seconds():
    used, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, "-c", "import sympy"], check=True)
    now = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - began, sum(now[:2]) - sum(used[:2])


def processor_seconds(process):
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def edits(text, steps):
    """For each kind, every (start, end, new text)."""
    starts = [0, *(end.end() for end in re.finditer("\n", text))]
    sides = [
        (starts[step.right.line - 1] + step.right.column - 1, step.right.text)
        for step in steps
        if step.verdict.passes
    ]

    def within(pattern):
        return [at + found.start() for at, side in sides for found in re.finditer(pattern, side)]

    words = [word.end() for word in re.finditer(r"(?<= )[a-z]{3,}(?= [a-z]{2})", text)]
    return {
        "a letter in the prose": [(at, at, "s") for at in words],
        "a step stays true": [(at, at, "1") for at, side in sides if re.match(r"\\sum|P|p", side)],
        "a bracket is left open": [(at, at, "(") for at in within(r"\(")],
        "t+1 becomes t-1": [(at, at + 1, "-") for at in within(r"(?<=t)\+1")],
    }


async def measure(name, path, text, count):
    client, answers = LanguageClient("benchmark", "1"), asyncio.Queue()
    client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda p: answers.put_nowait(p.version))
    await client.start_io(sys.executable, "-m", "hmmproof", "server")
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
    uri, version = path.resolve().as_uri(), 0

    async def answer(new):
        nonlocal version
        version += 1
        used, began = processor_seconds(client._server), time.perf_counter()
        if version == 1:
            item = lsp.TextDocumentItem(uri, "markdown", version, new)
            client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        else:
            document = lsp.VersionedTextDocumentIdentifier(version, uri)
            change = lsp.TextDocumentContentChangeWholeDocument(new)
            client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))
        while await answers.get() != version:
            pass
        return time.perf_counter() - began, processor_seconds(client._server) - used

    steps = check_source(path, text).files[0].steps
    times, bases, chosen = {"the first check": [await answer(text)]}, [], random.Random(0)
    for kind, possible in edits(text, steps).items():
        for start, end, new in chosen.sample(possible, min(count, len(possible))):
            times.setdefault(kind, []).append(await answer(text[:start] + new + text[end:]))
            await answer(text)
        bases += sympy_seconds(), sympy_seconds()
    times["any edit"] = [each for kind in list(times)[1:] for each in times[kind]]
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()

    base, base_used = map(statistics.median, zip(*bases, strict=True))
    print(f"{name}: {len(steps)} steps; import sympy takes {base:.2f} s")
    print(f"{'':24} {'edits':>5} {'median':>8} {'times':>6} {'worst':>6} {'processor':>10}")
    for kind, runs in times.items():
        seconds, used = map(statistics.median, zip(*runs, strict=True))
        print(
            f"{kind:24} {len(runs):5} {seconds:6.2f} s {seconds / base:6.2f}"
            f" {max(runs)[0] / base:6.2f} {used / base_used:10.2f}"
        )
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", nargs="*", type=Path)
    parser.add_argument("--edits", type=int, default=20, help="of each kind")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        pages = ((PROOFS / f"{page}.md").read_text(encoding="utf-8") for page in PAGES)
        own = {
            "four pages of proofs/": "\n\n".join(pages),
            "one long section": DEFINITIONS + "It is the same again.\n\n" + "".join(formulas(98)),
        }
        documents = [(p.name, p, p.read_text(encoding="utf-8")) for p in options.documents]
        for each in documents or [(name, Path(folder, "a.md"), own[name]) for name in own]:
            asyncio.run(measure(*each, options.edits))


if __name__ == "__main__":
    main()
