"""A local sequence-to-sequence model from Hugging Face, such as OPUS-MT, NLLB or T5. It uses a GPU if there is one."""

import asyncio
import re
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from hexapla.core.errors import InputError, import_extra
from hexapla.core.languages import LanguageCodes
from hexapla.engines.command import LineSplitter
from hexapla.engines.engine import Engine, Job
from hexapla.engines.service import Count, EngineError, Recovery, Reply, Seconds

MOST_TOKENS = 512  # such models are trained on no more, and drop text beyond it without a word


class HuggingFace(Engine, kw_only=True):
    model: str  # a name on the hub, or a folder
    prefix: str = ""  # put before each text, as T5 and some OPUS-MT models need
    beams: Count = 4
    device: str = ""  # none: the machine's accelerator, or else its processor
    batch: Count = 16
    concurrency: Count = 1
    timeout: Seconds = 600  # the first call also downloads the model

    known_codes: ClassVar[LanguageCodes] = LanguageCodes(shortened=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.pairs:  # a model does not say which languages it knows, and would answer in the wrong one
            raise ValueError('say what the model translates, as pairs = ["en-de"]')

    def files(self) -> list[Path]:
        return sorted((self.folder / self.model).glob("*"))

    def fingerprint(self) -> bytes:
        return self._first_fingerprint

    @cached_property
    def _first_fingerprint(self) -> bytes:
        """The model is loaded once, so a later change to its folder changes no answer."""
        return super().fingerprint()

    @cached_property
    def _lock(self) -> threading.Lock:
        return threading.Lock()

    async def translate(self, texts: Sequence[str], job: Job) -> Reply:
        asked = LineSplitter(texts)
        return Reply(asked.rejoined(await asyncio.to_thread(self._translate, asked.lines, job, self._lock)))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        path = self.folder / self.model
        name = str(path) if path.is_dir() else self.model
        try:
            torch, transformers = import_extra("torch", "neural"), import_extra("transformers", "neural")
            transformers.logging.disable_progress_bar()
            device = self.device or torch.accelerator.current_accelerator(check_available=True) or "cpu"
            model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name).to(device)
            return transformers.AutoTokenizer.from_pretrained(name), model
        except (InputError, OSError, ValueError, RuntimeError, AssertionError) as error:
            raise EngineError(f"cannot load {self.model}: {str(error).splitlines()[0]}", Recovery.STOP) from None

    def _translate(self, lines: list[str], job: Job, lock: threading.Lock) -> list[str | EngineError]:
        with lock:  # a call that timed out may still be running
            batches = (lines[start : start + self.batch] for start in range(0, len(lines), self.batch))
            return [answer for batch in batches for answer in self._generate(batch, job)]

    def _generate(self, lines: list[str], job: Job) -> list[str | EngineError]:
        tokenizer, model = self._loaded
        language = _choose_languages(tokenizer, job)
        prefix = self.prefix.replace("{source}", job.source).replace("{target}", job.target)
        for token in re.findall(r"<2\S+>|>>\S+<<", prefix):  # as MADLAD and OPUS-MT are told the target
            if tokenizer.convert_tokens_to_ids(token) == tokenizer.unk_token_id:
                raise EngineError(f"the model has no token {token}; name its own code in codes", Recovery.STOP)
        inputs = tokenizer([prefix + line for line in lines], return_tensors="pt", padding=True, verbose=False)
        if (length := inputs.input_ids.shape[1]) > MOST_TOKENS:
            raise EngineError(f"a line is longer than the model's {MOST_TOKENS} tokens; split it")
        limits = {"max_length": min(3 * length + 20, MOST_TOKENS), "max_time": self.timeout}
        outputs = model.generate(
            **inputs.to(model.device),
            num_beams=self.beams,
            do_sample=False,
            forced_eos_token_id=None,
            **limits,
            **language,
        )
        return [
            tokenizer.decode(output, skip_special_tokens=True)
            if tokenizer.eos_token_id in output[1:]
            else EngineError("its reply was cut off")
            for output in outputs.tolist()
        ]


def _choose_languages(tokenizer: Any, job: Job) -> dict[str, int]:
    """Models for many languages (NLLB, M2M100, mBART) are told the pair by special tokens."""
    if not hasattr(tokenizer, "src_lang"):
        return {}
    tokens = getattr(tokenizer, "lang_code_to_token", {})
    ids = [tokenizer.convert_tokens_to_ids(tokens.get(code, code)) for code in (job.source, job.target)]
    if tokenizer.unk_token_id in ids:
        raise EngineError('name the model\'s own language codes, as codes = {en = "eng_Latn"}', Recovery.STOP)
    tokenizer.src_lang = job.source
    return {"forced_bos_token_id": ids[1]}
