"""What a run would cost, found without making a call."""

from collections import defaultdict, deque
from collections.abc import Iterable

from hexapla.engines.engine import Engine, Job
from hexapla.guards.glossary import Glossary
from hexapla.live.caller import Caller
from hexapla.live.questions import batch_length
from hexapla.live.request import Estimate, Item


def estimate_of(caller: Caller, job: Job, glossary: Glossary | None, items: Iterable[Item]) -> Estimate:
    questions = {question.key: question for question in caller.questions(job, glossary, items)}
    cached = caller.cached(questions.values())
    new = [question for key, question in questions.items() if key not in cached]
    by_job: dict[Job, deque[str]] = defaultdict(deque)
    for question in new:
        by_job[question.job].append(question.text)
    calls = sum(_calls_for(caller.engine, texts) for texts in by_job.values())
    characters = sum(len(question.text) for question in new)
    cost = sum(caller.engine.cost(question.text, question.job) for question in new)
    return Estimate(caller.name, len(new), len(cached), calls, characters, cost)


def _calls_for(engine: Engine, texts: deque[str]) -> int:
    calls = 0
    while texts:
        calls += 1
        for _ in range(batch_length(engine, texts)):
            texts.popleft()
    return calls
