"""`hmmproof reference`"""

import json
from functools import partial
from pathlib import Path

import click


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
def reference(model: Path, form: str) -> None:
    """Reference outputs for a model and its observations.

    MODEL is a JSON file such as this, in which 0.3 means exactly three tenths:

    \b
      {"initial": [0.6, 0.4],
       "transition": [[0.7, 0.3], ["2/5", "3/5"]],
       "emission": [[0.1, 0.4, 0.5], [0.7, 0.2, 0.1]],
       "observations": [0, 1, 0, 2]}

    A Gaussian has "means" and "covariances" in place of "emission".
    Each decimal in the output is the double nearest to the true value.
    """
    from hmmproof.conformance.model_file import outputs, read_fields
    from hmmproof.conformance.progress import shown
    from hmmproof.conformance.reference_table import table_lines
    from hmmproof.conformance.report import printable

    try:
        found = outputs(read_fields(model), partial(shown, "Computing"))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        click.echo(printable(f"error: {model}: {cause}"), err=True)
        raise SystemExit(2) from None
    click.echo(
        json.dumps(found.json_data()) if form == "json" else "\n".join(table_lines(found)).rstrip()
    )
