"""A comparison as one self-contained HTML page, for whoever must approve the change.

The markup is in page.html.jinja. Jinja escapes every value that the template prints.
"""

from pathlib import Path

from legacy_sched.comparison.outcomes import FIGURES
from legacy_sched.comparison.result import Comparison
from legacy_sched.documents.text import printable
from legacy_sched.reports import charts, comparison


def comparison_html(result: Comparison) -> str:
    import jinja2  # imported here so that only a command that writes a page waits for it

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_escape_control_characters,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    template = environment.get_template("page.html.jinja")
    return template.render(result=result, figures=FIGURES, comparison=comparison, charts=charts)


def _escape_control_characters(value: object) -> object:
    """The output of a macro is already escaped markup, and keeps its line breaks."""
    return value if hasattr(type(value), "__html__") else printable(str(value))
