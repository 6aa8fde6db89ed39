"""The language model that is asked where no engine's candidate will do. `pipeline/repair.py` says when and how."""

from typing import Annotated, ClassVar

from msgspec import Meta

from hexapla.engines.openai import OpenAI


class Repairer(OpenAI, kw_only=True):
    above_risk: Annotated[float, Meta(ge=0, le=1)] = 0.5  # a choice with no flag is repaired above this risk

    role: ClassVar[str] = "The model for"
    most_texts: ClassVar[int] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.samples > 1:
            raise ValueError("a repair is one answer; remove samples")
