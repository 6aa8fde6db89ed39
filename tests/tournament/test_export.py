import csv

import numpy as np
import pytest
from scipy.io.arff import loadarff
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import LogisticRegression
from support.command import hexapla
from support.files import corpus_folder, put
from support.tournament import ENGINES, errors, noisy_corpus

from hexapla.core.errors import InputError
from hexapla.formats.export import export_paths, write_export
from hexapla.formats.judgments.native import read_verdicts
from hexapla.model.export import export_pairs
from hexapla.pipeline.combining import combine_by_verdicts

SEGMENTS = noisy_corpus(48)


@pytest.fixture(scope="module")
def parts():
    return export_pairs(SEGMENTS)


def test_the_split_is_by_segment_and_every_pair_comes_both_ways(parts):
    train, test = ({pair[0] for pair in part.pairs} for part in parts)
    assert len(test) == 12 and train == set(range(1, 49)) - test
    for part in parts:
        labels = dict(zip(part.pairs, part.labels, strict=True))
        assert all(labels[number, b, a] == -label for (number, a, b), label in labels.items())
        ahead = [errors(SEGMENTS[n - 1].text_of(b)) - errors(SEGMENTS[n - 1].text_of(a)) for n, a, b in part.pairs]
        assert (np.sign(ahead) * part.labels >= 0).mean() > 0.95


def test_test_labels_touch_no_feature(parts):
    test = {pair[0] for pair in parts[1].pairs}
    changed = export_pairs([s._replace(references=s.texts[:1]) if n in test else s for n, s in enumerate(SEGMENTS, 1)])
    assert all(
        (before.vectors_at(slice(None)) == after.vectors_at(slice(None))).all()
        for before, after in zip(parts, changed, strict=True)
    )
    assert (changed[1].labels != parts[1].labels).any()


def test_other_libraries_read_the_same_numbers_from_each_format(parts, tmp_path):
    for name in "p.svm", "p.arff", "p.csv":
        write_export(tmp_path / name, *parts)
    table = list(csv.reader((tmp_path / "p.csv").read_text().splitlines()))
    for part, split, stem in zip(parts, ("train", "test"), ("p", "p.test"), strict=True):
        x, y = load_svmlight_file(tmp_path / f"{stem}.svm")
        assert x.toarray() == pytest.approx(part.vectors_at(slice(None)), abs=1e-6) and (y == part.labels).all()
        rows, meta = loadarff(tmp_path / f"{stem}.arff")
        assert meta.names() == [*part.names, "label"] and rows[part.names[0]] == pytest.approx(x.toarray()[:, 0])
        cells = np.array([row[4:] for row in table if row[3] == split], float)
        assert (cells == np.column_stack([y, x.toarray()])).all()
    with pytest.raises(InputError, match="does not tell the format"):
        export_paths(tmp_path / "p.txt")


def test_an_outside_learner_decides_a_new_corpus(tmp_path):
    def folder(name, segments, *references):
        engines = {engine: [segment.text_of(engine) for segment in segments] for engine in ENGINES}
        return corpus_folder(tmp_path / name, [segment.source for segment in segments], engines, *references)

    new = noisy_corpus(20, seed=1)
    known = folder("known", SEGMENTS, [segment.references[0] for segment in SEGMENTS])
    hexapla("export", known, "--test", folder("new", new), "-o", tmp_path / "p.svm")
    learner = LogisticRegression().fit(*load_svmlight_file(tmp_path / "p.svm"))
    verdicts = -learner.decision_function(load_svmlight_file(tmp_path / "p.test.svm")[0])  # so only they can explain it
    rows = zip((tmp_path / "p.test-pairs.tsv").read_text().splitlines(), ["verdict", *verdicts], strict=True)
    put(tmp_path / "v.tsv", "".join(f"{pair}\t{verdict}\n" for pair, verdict in rows))
    lines = hexapla("combine", tmp_path / "new", "--verdicts", tmp_path / "v.tsv").stdout.splitlines()
    assert sum(errors(line) == max(map(errors, s.texts)) for line, s in zip(lines, new, strict=True)) >= 16


def test_verdicts_may_cover_part_of_a_corpus_but_no_other(tmp_path):
    path = put(tmp_path / "v.csv", "segment,engine_a,engine_b,verdict\n2,a,c,-1\n2,c,b,0.5\n2,c,d,1\n")
    first, second = combine_by_verdicts(SEGMENTS[:2], read_verdicts(path, SEGMENTS[:2]))
    assert first.text in SEGMENTS[0].texts and second.engine == "c"
    with pytest.raises(InputError, match="line 2: the corpus has no segment 2"):
        read_verdicts(path, SEGMENTS[:1])
