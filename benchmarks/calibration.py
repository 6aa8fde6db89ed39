"""How far the stated risk is from the true rate of major errors on test/, before and after training on train/.

It is for the three engines rated best on train/. Their segments are cut into thirds by risk.
"""

import numpy as np
from common import corpora, data_folder, print_table

from hexapla import check, read_corpus, train
from hexapla.estimation.labels import major_errors


def gaps(segments, engines, model, pair):
    """In points, for each third."""
    truth = major_errors(segments).reshape(len(segments), -1)
    bad = np.concatenate([truth[:, segments[0].engines.index(engine)] for engine in engines])
    risks = np.array([choice.risk for engine in engines for choice in check(segments, engine, model, language=pair)])
    return [100 * abs(risks[third].mean() - bad[third].mean()) for third in np.array_split(risks.argsort(), 3)]


rows = {}
for corpus in corpora(data_folder(), human=True):
    if "mqm" in corpus.name:
        pair, test = corpus.suffix[1:], read_corpus(corpus / "test")
        model = train(read_corpus(corpus / "train"), pair)
        rows[corpus.name] = [gap for own in (None, model) for gap in gaps(test, model.engines[:3], own, pair)]
rows["mean"] = np.mean(list(rows.values()), 0)
header = [f"{when}: {third}" for when in ("shipped", "calibrated") for third in ("low", "middle", "high")]
print_table(("points", *header), [(name, *(f"{gap:.1f}" for gap in row)) for name, row in rows.items()])
