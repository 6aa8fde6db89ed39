import tracemalloc

from hexapla.core.segment import Segment
from hexapla.model.file import load_model, save_model
from hexapla.model.untrained import untrained_model
from hexapla.pipeline.combining import combine


def crowd(count):
    """A third of the engines agree, and each of the others stands alone."""
    texts = (f"a dog ran off {at}" if at % 3 else "the cat sat on the mat" for at in range(count))
    texts = [text if at % 3 == 0 else " ".join(f"{word}{at}" for word in text.split()) for at, text in enumerate(texts)]
    return [Segment("le chat est sur le tapis", tuple(texts), tuple(f"e{at}" for at in range(count)))]


def test_untrained_memory_grows_with_the_engines_and_not_with_their_pairs():
    def peak(segments):
        tracemalloc.start()
        try:
            assert next(combine(segments)).text == "the cat sat on the mat"
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    next(combine(crowd(200)))  # loads the kernels
    assert peak(crowd(2000)) < 15 * peak(crowd(200))


def test_a_model_of_uncompared_engines_can_be_saved(tmp_path):
    save_model(untrained_model(segments := crowd(200)), tmp_path / "model")
    assert list(combine(segments, load_model(tmp_path / "model"))) == list(combine(segments))
