"""Judge types by name."""

from hexapla.judges.command import CommandJudge
from hexapla.judges.judge import Judge
from hexapla.judges.openai import OpenAIJudge

TYPES: dict[str, type[Judge]] = {"command": CommandJudge, "openai": OpenAIJudge}


def judge_type(name: str) -> type[Judge]:
    """Raises ValueError for a type that does not exist."""
    if name not in TYPES:
        raise ValueError(f"set type to one of {', '.join(TYPES)}")
    return TYPES[name]
