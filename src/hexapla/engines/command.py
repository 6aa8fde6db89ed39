"""Any program that reads a line and writes a line. It is run once for each batch, with no shell."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from msgspec import Meta

from hexapla.engines.engine import Engine, Job, Reply
from hexapla.engines.languages import Codes
from hexapla.engines.lines import Lines
from hexapla.engines.program import run_program


class Command(Engine, kw_only=True):
    command: Annotated[tuple[str, ...], Meta(min_length=1)]

    known_codes: ClassVar[Codes] = Codes(any_variant=True)

    async def translate(self, texts: Sequence[str], job: Job) -> Reply:
        command = [word.replace("{source}", job.source).replace("{target}", job.target) for word in self.command]
        asked = Lines(texts)
        output = await run_program(command, "".join(f"{line}\n" for line in asked.lines), self.folder)
        return Reply(asked.rejoined(output.removesuffix("\n").split("\n")))
