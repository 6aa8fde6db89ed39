"""hexapla export"""

from pathlib import Path

import click

from hexapla.base.progress import log
from hexapla.cli import options
from hexapla.cli.options.corpus import HELP, LABELS, CorpusOptions, corpus_options
from hexapla.cli.options.tournament import TournamentOptions, tournament_options


@click.command(epilog=HELP)
@options.output(required=True, help="Named .csv, .tsv, .arff, or .svm for libSVM's format.")
@options.file("--test", metavar="CORPUS", help="Take the test rows from this corpus, labelled or not.")
@corpus_options(*LABELS)
@tournament_options()
def export(corpus: CorpusOptions, output: Path, test: Path | None, tournament: TournamentOptions) -> None:
    """Write labelled pairs of candidates, for a learner of your own."""
    from hexapla.formats.export import export_paths, write_export
    from hexapla.formats.output import check_outputs
    from hexapla.model.export import export_pairs

    paths, stored = export_paths(output), corpus.open()
    other = CorpusOptions((test,), None, corpus.engines, corpus.encoding, corpus.lang).open() if test else None
    check_outputs(paths, [*stored.files, *(other.files if other else ()), tournament.language_model])
    settings = tournament._replace(features=tournament.features or ("all",)).settings(corpus.encoding)
    parts = export_pairs(list(stored), stored.language, list(other) if other else None, settings)
    write_export(output, *parts)
    counts = f"{len(parts[0].pairs):,} training rows and {len(parts[1].pairs):,} test rows"
    log.info(f"Wrote {counts}, with {len(parts[0].names)} features, to {', '.join(map(str, paths))}.")
