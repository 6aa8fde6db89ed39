"""Shows some of one engine's poorest translations, with the doubtful words in brackets."""

from pathlib import Path

import hexapla

segments = hexapla.read_corpus(Path(__file__).with_name("en-es"))
checked = zip(segments, hexapla.check(segments, "apertium", language="en-es"), strict=True)
unflagged = [(segment, choice) for segment, choice in checked if not choice.flags]
for segment, choice in sorted(unflagged, key=lambda both: both[1].quality)[:3]:
    text = choice.text
    for start, end in reversed(choice.errors):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    print(f"\n{segment.source}\n{text}\nQuality {choice.quality:.0f}, risk of a major error {choice.risk:.0%}")
print()
