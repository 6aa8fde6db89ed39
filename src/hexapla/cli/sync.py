"""hexapla init and hexapla sync"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

import click

import hexapla
from hexapla.cli import options
from hexapla.cli.options import live
from hexapla.cli.options.paths import Output, protect, protected_config
from hexapla.core.console import log
from hexapla.core.errors import InputError


@options.command()
@click.option("--source", default="en", metavar="LANGUAGE", help="The language that the project is written in.")
@options.names("--targets", help="The languages to translate into.  [default: those that have files]")
def init(source: str, targets: Sequence[str]) -> None:
    """Find a repository's files and languages, and write hexapla.toml."""
    project = hexapla.init_project(".", source, targets)
    for file in project.files:
        print(f"{file.source} -> {file.target}")
    log.info(f"Wrote {project.file}: from {project.source} into {', '.join(project.targets)}.")
    log.info("Check its files, name your engines in it, and run `hexapla sync --dry-run`.")


@options.command()
@options.flag("--check", help="Only say what is missing, out of date or broken. It needs no engine.")
@options.file("--config", help="The project's hexapla.toml.")
@options.names("--targets", help="Work on only these of the project's languages.")
@options.flag("--keep-edits", help="Let people's translations stand, though their source has changed.")
@options.files("--report", type=Output(None), help="Write the report as .json or .md; may be repeated.")
@options.engines
@live.no_judges
@live.no_repair
@live.call_options
def sync(
    check: bool,
    config: Path | None,
    targets: Sequence[str],
    keep_edits: bool,
    report: Sequence[Path],
    engines: Sequence[str],
    no_judges: bool,
    no_repair: bool,
    calls: live.Calls,
) -> None:
    """Translate what is new or changed, in all of a project's files and languages.

    The exit status is 1 if a translation is left missing or out of date; with --check, also if one has broken
    placeholders.
    """
    from hexapla.core.files import claimed
    from hexapla.project.report import check_report_name

    if check and (keep_edits or calls.dry_run):
        raise InputError("--check changes nothing and asks no engine; drop --keep-edits and --dry-run")
    for path in report:
        check_report_name(path)
    project = hexapla.load_project(config)
    with claimed(None if check else project.lock):  # a second run waits, and goes on from this one
        job = hexapla.ProjectSync(project, targets, keep_edits=keep_edits)
        protect([project.file, *job.paths] if report else ())
        given = hexapla.Options(engines=engines, judges=not no_judges, repair=not no_repair)
        outcome, capped = (job.check(), False) if check else _run(job, given, calls)
    for path in report:
        outcome.write(path)
    print(outcome.as_text())
    if not (outcome.passes if check else outcome.is_complete) or capped:
        sys.exit(1)


def _run(job: hexapla.ProjectSync, given: hexapla.Options, calls: live.Calls) -> tuple[hexapla.SyncReport, bool]:
    """With nothing to ask, the engines' settings are not read, and need no keys."""
    file = job.project.file
    config = (
        protected_config(hexapla.load_config(file), file) if job.needs_engines else hexapla.Config({}, job.project.data)
    )
    with (calls if job.needs_engines else calls._replace(no_cache=True)).translator(config) as translator:
        calls.approve_all(translator, [live.Order(*one) for one in job.workloads(config, given)])
        outcome = job.run(translator, given)
        capped = live.report_calls(translator)
    log.info(f"Files written: {len(outcome.written) or 'none'}.")
    return outcome, capped
