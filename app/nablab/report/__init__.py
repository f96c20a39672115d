"""A run as one HTML file, which opens offline and prints well."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from nablab.protocol.report import ReportOptions, SweepResults
from nablab.report import data, mistakes, results, settings, sweeps
from nablab.report.blocks import Block, Table
from nablab.report.privacy import may_show_rows
from nablab_engine import Run
from nablab_engine.files import File, writing
from nablab_engine.recipe.wording import describe_value
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.tuner import Point

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def write_report(run: Run, file: File, sweep: Sequence[Point] | SweepResults = (), **options: Any) -> None:
    """Write a report on a run at its present step. `options` are the fields of `ReportOptions`."""
    from plotly.offline import get_plotlyjs

    swept = sweep if isinstance(sweep, SweepResults) else SweepResults.of(sweep) if sweep else None
    checked = ReportOptions.check(options | {"sweep": swept})
    page = report_html(checked, None, run, get_plotlyjs())
    with writing(file) as opened:
        opened.write(page.encode())


@steady_arithmetic()
def report_html(
    options: ReportOptions, compared: Table | None, run: Run, plotly: str | None = None, doctor: bool = True
) -> str:
    """Each chart is an image that holds its figure. Given Plotly's source, the file draws them as it opens."""
    with_rows = may_show_rows(run, options)
    sections: dict[str, list[Block]] = {
        "Data": data.summary(run, with_rows),
        "Network and settings": settings.start(run),
        "Changes": settings.changes(run),
        "Training": results.curves(run),
        "Scores": results.scores(run, options) + results.pictures(run, options, with_rows),
        "Mistakes": mistakes.mistakes(run, options.threshold, with_rows),
        "Compared runs": [compared] if compared else [],
        "Sweep": sweeps.summary(run, options.sweep) if options.sweep else [],
        "Findings": results.findings(run) if doctor else [],
        "Link": settings.link(run, options.address, with_rows),
    }
    source = run.dataset.source
    subject = source.target if source.digest else describe_value("data.name", run.settings.data.name)
    return TEMPLATES.get_template("report.html.jinja").render(
        title=options.title.strip() or f"Training report: {subject}",
        today=date.today().isoformat(),
        headline=results.headline(run, options.threshold),
        notes=options.notes.strip(),
        sections={heading: blocks for heading, blocks in sections.items() if blocks},
        plotly=plotly,
    )
