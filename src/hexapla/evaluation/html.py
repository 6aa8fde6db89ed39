"""Self-contained pages from templates. Every value is escaped, and a page can load nothing from elsewhere."""

import base64
import hashlib
import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup


class Axis(NamedTuple):
    ticks: tuple[float, ...]

    @classmethod
    def over(cls, values: Iterable[float], steps: int = 5) -> "Axis":
        """Reach from a round number at or below all values to one at or above them, in about `steps` steps."""
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        if high - low < 1e-6:
            low, high = low - 1, high + 1
        rough = (high - low) / steps
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next((unit * factor for factor in (1, 2, 5) if unit * factor >= rough), unit * 10)
        return cls(tuple(round(n * step, 9) for n in range(math.floor(low / step), math.ceil(high / step) + 1)))

    def place(self, value: float, start: float = 4, end: float = 96) -> float:
        """Where a value lies on a line from `start` to `end`: by default, in per cent of a width with margins."""
        return round(start + (end - start) * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


def render(template: str, *, package: str = "hexapla.evaluation", scripts: Sequence[str] = (), **values: object) -> str:
    """Fill a template from the `templates` folder of `package`. It may extend base.html and import parts.html.

    `scripts` name files in either folder. They are inlined, and are the only code that the page may run.
    """
    environment = _environment(package)
    script = "\n".join(environment.get_template(name).render() for name in scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.get_template(template).render(script=Markup(script), script_digest=digest, **values)


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("hexapla.evaluation")])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals["axis_over"] = Axis.over
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment
