"""The money that `--match` saves at the best engine's quality, when that engine costs ten times any other."""

from statistics import fmean

from common import corpora, data_folder, print_table
from sacrebleu import BLEU, CHRF

from hexapla.core.languages import parse_pair
from hexapla.formats.opening import read_corpus
from hexapla.model.training import train
from hexapla.pipeline.combining import combine
from hexapla.selection.objective import DEFAULT_METRICS, metric_objective


def measure(corpus):
    pair, known, new = parse_pair(corpus.suffix[1:]), read_corpus(corpus / "train"), read_corpus(corpus / "test")
    best, *others = metric_objective(known, pair, DEFAULT_METRICS).ranking
    prices = dict.fromkeys(others, 1) | {best: 10}
    choices = list(combine(new, train(known, pair, prices=prices), match=best))
    lengths = [len(segment.source) for segment in new]
    bill = sum(length * prices[name] for length, one in zip(lengths, choices, strict=True) for name in one.consulted)
    references = [[segment.references[0] for segment in new]]
    metrics = CHRF(), BLEU(tokenize={"zh": "zh", "ja": "char"}.get(pair.target, "13a"), force=True)
    ours, theirs = [choice.text for choice in choices], [segment.text_of(best) for segment in new]
    gains = [m.corpus_score(ours, references).score - m.corpus_score(theirs, references).score for m in metrics]
    return 1 - bill / (prices[best] * sum(lengths)), *gains


if __name__ == "__main__":
    rows = {corpus.name: measure(corpus) for corpus in corpora(data_folder())}
    rows["mean"] = [fmean(column) for column in zip(*rows.values(), strict=True)]
    cells = [(name, f"{saved:.0%}", f"{chrf:+.2f}", f"{bleu:+.2f}") for name, (saved, chrf, bleu) in rows.items()]
    print_table(("corpus", "money saved", "chrF", "BLEU"), cells)
