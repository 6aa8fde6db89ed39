import os
import pickle
import socket
import time
from itertools import count, islice

import pytest
from support.cluster import scheduler, workers
from support.command import hexapla
from support.corpora import EXAMPLE, example, example_model

from hexapla import InputError, combine, save_model
from hexapla.pipeline import cluster


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with scheduler(tmp_path_factory.mktemp("dask")) as (address, _), workers(address, 1):
        yield address


def many():
    """Several chunks."""
    return [one._replace(source=f"{one.source} {'x' * turn}") for turn in range(5) for one in example()]


def test_the_command_writes_the_same_bytes(address, tmp_path):
    save_model(example_model(), tmp_path / "model")
    for name, place in ("here", []), ("there", ["--scheduler", address]):
        outputs = "-o", tmp_path / f"{name}.txt", "--explain", tmp_path / f"{name}.jsonl"
        hexapla("combine", EXAMPLE, "--model", tmp_path / "model", "--fuse", *outputs, *place)
    for suffix in ".txt", ".jsonl":
        assert (tmp_path / f"here{suffix}").read_bytes() == (tmp_path / f"there{suffix}").read_bytes()


@pytest.mark.parametrize("options", [{}, {"budget": 2.5, "fuse": True}, {"guards": [lambda _, t: "a" * ("ñ" in t)]}])
def test_choices_are_the_same(address, options):
    expected = list(combine(many(), example_model(), **options))
    assert list(combine(many(), example_model(), scheduler=address, **options)) == expected


def test_check_writes_the_same_lines(address):
    here, there = (
        hexapla("check", EXAMPLE, "--engine", "apertium", *place) for place in ([], ["--scheduler", address])
    )
    assert (here.stdout, len(here.stdout.splitlines())) == (there.stdout, len(example()))


def test_a_worker_that_dies_in_a_chunk_changes_nothing(address, tmp_path):
    with workers(address, 1) as [doomed]:
        victim, mark = doomed.pid, tmp_path / "died"

        def fatal(source, text):
            if os.getpid() == victim:
                mark.touch()
                os.kill(victim, 9)

        choices = list(combine(many() * 3, example_model(), guards=[fatal], scheduler=address))
    assert mark.exists()
    assert choices == list(combine(many() * 3, example_model()))


def test_the_work_is_sent_once_and_the_stream_is_read_only_a_little_ahead(address):
    packings = []

    class Work:
        def __reduce__(self):
            packings.append(1)
            return pickle.loads, (pickle.dumps(str),)

    numbers = count()
    results = cluster.map_on_cluster(Work(), numbers, address)
    assert list(islice(results, 50)) == list(map(str, range(50)))
    results.close()
    assert len(packings) == 1
    assert next(numbers) < 100


def test_a_worker_with_another_version_is_named(tmp_path):
    other = tmp_path / "hexapla-0.0.1.dist-info"
    other.mkdir()
    (other / "METADATA").write_text("Name: hexapla\nVersion: 0.0.1\n")
    with (
        scheduler(tmp_path) as (address, _),
        workers(address, 1, env=os.environ | {"PYTHONPATH": str(tmp_path)}),
        pytest.raises(InputError, match=r"The worker tcp://127.0.0.1:\d+ has hexapla 0.0.1"),
    ):
        list(combine(example(), scheduler=address))


def test_a_lost_scheduler_is_reported(tmp_path):
    with scheduler(tmp_path) as (address, process), workers(address, 1):
        results = cluster.map_on_cluster(time.sleep, [0.01] * 1000, address)
        next(results)
        process.kill()
        with pytest.raises(InputError, match="was lost"):
            list(results)


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}"])
def test_an_unreachable_scheduler_is_reported(form, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            list(combine(example(), scheduler=form.format(unused.getsockname()[1])))
