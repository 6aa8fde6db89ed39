"""An evaluation as tables and plain text."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from hexapla.core.arguments import checked
from hexapla.core.console import aligned
from hexapla.evaluation.evaluate import Evaluation
from hexapla.evaluation.results import Gain, Measure, Plot, Summary, TableOrPlot, TextTable
from hexapla.evaluation.verdict import basis

_WIDTH = 110


@checked
def as_text(evaluation: Evaluation) -> str:
    summary = evaluation.summary
    further = [shown for study in evaluation.studies.values() for shown in study.tables_and_plots()]
    blocks = [
        _wrapped(f"{summary.verdict}.\n{basis(summary)}\n{summary.disagreement or ''}".strip()),
        *map(table_text, [*score_tables(summary), *further]),
        _wrapped("\n".join(f"Note: {note}" for note in summary.notes)),
        "\n".join(f"{measure.label}: {measure.signature}" for measure in summary.measures),
    ]
    return "\n\n".join(filter(None, blocks))


def table_text(shown: TableOrPlot) -> str:
    text_table = _as_table(shown) if isinstance(shown, Plot) else shown
    table = "\n".join(filter(None, [text_table.title, *aligned([text_table.header, *text_table.rows])]))
    return "\n\n".join(filter(None, [table, _wrapped(text_table.note)]))


def _as_table(plot: Plot) -> TextTable:
    names = tuple(line.name for line in plot.lines)
    if len(names) > 1 and len({tuple(x for x, _ in line.points) for line in plot.lines}) == 1:
        points = zip(*(line.points for line in plot.lines), strict=True)
        cells = tuple((f"{row[0][0]:g}", *(f"{y:g}" for _, y in row)) for row in points)
        return TextTable(f"{plot.title} ({plot.y_label})", (plot.x_label, *names), cells, plot.note)
    columns = ([f"{y:.2f} at {x:5.2f}" for x, y in line.points] for line in plot.lines)
    rows = tuple(zip_longest(*columns, fillvalue=""))
    title = f"{plot.title} ({plot.y_label} at {plot.x_label})"
    return TextTable(title, names, rows, plot.note)


def _wrapped(text: str) -> str:
    return "\n".join(textwrap.fill(line, _WIDTH, break_on_hyphens=False) for line in text.split("\n"))


def p_text(gain: Gain) -> str:
    return f"{gain.p:.3f}"


def score_tables(summary: Summary) -> Iterator[TextTable]:
    """Two measures to a table, so that each fits a terminal. The first also says how often each engine was picked."""
    for first in range(0, len(summary.measures), 2):
        measures = summary.measures[first : first + 2]
        header = ["system", *(name for m in measures for name in (m.label, "95% interval", "gain", "p"))]
        rows = [
            [system.name, *(cell for m in measures for cell in _cells(m, system.name))] for system in summary.systems
        ]
        if not first:
            header.append("picked")
            for row in rows:
                row.append(f"{summary.picked[row[0]]:.1%}" if row[0] in summary.picked else "")
        yield TextTable("", tuple(header), tuple(map(tuple, rows)), "\n".join(map(gain_sentence, measures)))


def gain_sentence(measure: Measure) -> str:
    name = measure.label + ("" if measure.higher_is_better else " (lower is better)")
    if not (gain := measure.gain):
        return f"{name}: no segment has ratings of both the combination and {measure.best_engine}."
    share = "" if measure.oracle_share is None else f", {measure.oracle_share:.0%} of the oracle's gain"
    interval = f"95% interval {gain.low:+.2f} to {gain.high:+.2f}, p = {p_text(gain)}"
    return f"{name}: {gain.value:+.2f} against {measure.best_engine} ({interval}){share}."


def defect_table(summary: Summary) -> TextTable:
    totals = sum(map(Counter, summary.defects.values()), Counter[str]())
    kinds = [flag for flag, _ in totals.most_common()]
    rows = (
        (name, f"{summary.defective[name]:,}", *(f"{counts.get(flag, 0):,}" for flag in kinds))
        for name, counts in summary.defects.items()
    )
    note = "Segments in which the guards found a fault. The combination has one only where every candidate did."
    return TextTable("Defects", ("system", "any", *kinds), tuple(rows), note)


def _cells(measure: Measure, system: str) -> Sequence[str]:
    if not (score := measure.score_of(system)):
        return ["unrated", "", "", ""]
    cells = [f"{score.score:.2f}", f"{score.low:.2f} to {score.high:.2f}"]
    if not score.gain:
        return [*cells, "best" if system == measure.best_engine else "", ""]
    return [*cells, f"{score.gain.value:+.2f}", p_text(score.gain)]
