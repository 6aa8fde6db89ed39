import gzip
import random
import subprocess

import kenlm
import numpy as np
import pytest
from support.command import need_program

from hexapla.core.errors import InputError
from hexapla.formats.arpa import is_arpa, read_arpa
from hexapla.text.language_model import train_language_model
from hexapla.text.tokens import WORDS

ARPA = "\\data\\\nngram 1=4\nngram 2=1\n\n\\1-grams:\n-99\t<s>\t-0.5\n-1\t</s>\n-2\t<unk>\n-0.3\ttea\t-0.2\n\n"
ARPA += "\\2-grams:\n-0.1\t<s> tea\n\n\\end\\\n"


def sentences(count, seed):
    """Each word is a short, Zipf-like step away from the one before."""
    chance = random.Random(seed)
    for _ in range(count):
        steps = [int(chance.paretovariate(0.8)) for _ in range(chance.randint(1, 12))]
        yield " ".join(f"w{place * 7 % 3000}" for place in np.cumsum(steps))


@pytest.fixture(scope="module")
def irstlm_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("irstlm")
    (folder / "text").write_text("".join(f"<s> {line} </s>\n" for line in sentences(3000, 1)))
    command = [need_program("irstlm"), "tlm", "-tr=text", "-n=4", "-lm=msb", "-bo=yes", "-o=model.arpa"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "model.arpa"


def test_an_arpa_model_scores_as_in_kenlm(irstlm_model):
    texts = [*sentences(200, 2), "", "never seen", "w7 never w14 w21"]
    oracle = kenlm.Model(str(irstlm_model))
    theirs = [entry for text in texts for entry in oracle.full_scores(text)]
    scores, lengths = read_arpa(irstlm_model).score_tokens(WORDS(texts))
    assert scores == pytest.approx([score for score, _, _ in theirs], abs=1e-4)
    assert (lengths == 0).tolist() == [unknown for _, _, unknown in theirs]


def test_training_predicts_new_text_as_well_as_irstlm(irstlm_model):
    unseen = WORDS(list(sentences(500, 2)))
    ours, lengths = train_language_model(WORDS(list(sentences(3000, 1))), 4).score_tokens(unseen)
    theirs, _ = read_arpa(irstlm_model).score_tokens(unseen)
    known = lengths > 0  # IRSTLM's <unk> stands for all unknown words together, ours for one
    assert ours[known].sum() > 1.01 * theirs[known].sum()


@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize("size", [1, 200])
def test_what_can_follow_a_context_adds_up_to_one(order, size):
    seen = [*sentences(size, 3), ""]
    model = train_language_model(WORDS(seen), order)
    endings = [*sorted(set(" ".join(seen).split())), "unseen", ""]
    for context in ["", seen[0], "w7", "w7 w14 w21", "unseen w7"]:
        tokens = WORDS([f"{context} {ending}" for ending in endings])
        places = tokens.bounds[:-1] + np.arange(len(endings)) + len(context.split())
        assert (10 ** model.score_tokens(tokens)[0][places]).sum() == pytest.approx(1, abs=1e-5)


def test_no_text_to_learn_from_or_to_score():
    model = train_language_model(WORDS([]))
    assert np.isfinite(model.score(WORDS(["tea", ""]))).all()
    assert len(model.score(WORDS([])).worst) == 0


def test_text_scores_of_a_packed_windows_file(tmp_path):
    path = tmp_path / "model.arpa.gz"
    path.write_bytes(gzip.compress(ARPA.replace("\n", "\r\n").encode("utf-8-sig")))
    model = read_arpa(path)
    assert is_arpa(path) and model.lowercase
    assert np.ravel(model.score(WORDS(["tea cup"]))) == pytest.approx([-0.1 - 2.2 - 1, 1, -2.2, 1])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (ARPA[:-10], "line 12"),
        (ARPA[:-6], "does not follow 1 2-grams"),
        (ARPA.replace("-0.3", "nan"), "line 9"),
        (ARPA.replace("2=1", "2=900000000"), "over the limit"),
        ("plain text\n", "ARPA"),
    ],
)
def test_a_damaged_arpa_file_is_refused(tmp_path, text, complaint):
    (tmp_path / "model").write_text(text.removesuffix(" t"))
    with pytest.raises(InputError, match=complaint):
        read_arpa(tmp_path / "model")
