"""Meteor's aligner: a beam search along the reference for the most exact matches, then the fewest chunks.

Words are numbers in a `Vocabulary`. Its ties and pruning are those of Meteor 1.5, since they move the score.
"""

from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Ints
from hexapla.core.kernels import kernel

BEAM = 40
EXACT, STEM, SYNONYM = 0, 1, 2
WINDOW = 128  # a word with more free occurrences is tried with the first so many, and with any that continues a chunk
_PLACE_BITS = 20  # an option is its stage, shifted by these, plus its output place
_PLACE = 2**_PLACE_BITS - 1
_MATCH_GAIN = 2**20  # a path's cost is its chunks, less this for each exact match
# A path's columns. _END is the output place after its last match, or -1 after a gap.
_COST, _DISTANCE, _END, _PARENT, _STAGE = range(5)
# A key's columns: the first entry of its list of output places, and how often the output and the reference have it.
_FIRST, _GIVEN, _WANTED = range(3)


class Vocabulary(NamedTuple):
    """Word w has the keys `keys[bounds[w]:bounds[w + 1]]`, one for each stage: itself, its stem, then its synsets."""

    keys: Ints  # words match where they share one
    bounds: Ints


class _Index(NamedTuple):
    """One pair's output, by key."""

    given: Ints
    keys: Ints  # as in the `Vocabulary`
    bounds: Ints
    stages: int  # the most keys of a word that count
    lists: Ints  # [key, column]
    entries: Ints  # rows of (place, next entry)


@kernel
def align_pairs(words: Ints, bounds: Ints, outputs: Ints, references: Ints, vocabulary: Vocabulary) -> Ints:
    """(output place, stage) for each word of each pair's reference. No partner is place -1."""
    lengths = bounds[1:] - bounds[:-1]
    steps, places, total = lengths[references].max(), lengths[outputs].max(), lengths[references].sum()
    links, lists = np.empty((total, 2), np.int64), np.empty((len(vocabulary.keys), 3), np.int64)
    options, paths = np.empty(2 * places, np.int64), np.empty((steps + 1, BEAM, 5), np.int64)
    taken, done = np.empty((2, BEAM, places // 64 + 1), np.int64), 0
    for pair in range(len(outputs)):
        given = words[bounds[outputs[pair]] : bounds[outputs[pair] + 1]]
        wanted = words[bounds[references[pair]] : bounds[references[pair] + 1]]
        alive = _search(_index(given, wanted, vocabulary.keys, vocabulary.bounds, lists), wanted, taken, options, paths)
        _trace_back(paths[: len(wanted) + 1], alive, links[done : done + len(wanted)])
        done += len(wanted)
    return links


@kernel
def _index(given: Ints, wanted: Ints, keys: Ints, bounds: Ints, lists: Ints) -> _Index:
    """Equal texts match only exactly."""
    size = 0
    for text in (wanted, given):
        for word in text:
            size += bounds[word + 1] - bounds[word]
            for at in range(bounds[word], bounds[word + 1]):
                lists[keys[at], _FIRST], lists[keys[at], _GIVEN], lists[keys[at], _WANTED] = -1, 0, 0
    for word in wanted:
        for at in range(bounds[word], bounds[word + 1]):
            lists[keys[at], _WANTED] += 1
    entries = np.empty((size, 2), np.int64)
    for place in range(len(given) - 1, -1, -1):
        for at in range(bounds[given[place]], bounds[given[place] + 1]):
            size -= 1
            entries[size, 0], entries[size, 1] = place, lists[keys[at], _FIRST]
            lists[keys[at], _FIRST] = size
            lists[keys[at], _GIVEN] += 1
    equal = len(given) == len(wanted) and (given == wanted).all()
    return _Index(given, keys, bounds, 1 if equal else len(keys), lists, entries)


@kernel
def _search(index: _Index, wanted: Ints, taken: Ints, options: Ints, paths: Ints) -> int:
    """Returns how many paths reach the end. `taken` has a bit for each place that a path has used, now and next."""
    blocks = len(index.given) // 64 + 1
    paths[0, 0, _COST], paths[0, 0, _DISTANCE], paths[0, 0, _END] = 0, 0, -1
    taken[0, 0, :blocks] = 0
    alive = int(np.int64(1))  # a bare 1 would compile the callees twice
    for step, word in enumerate(wanted):
        used, next_used = taken[step & 1], taken[1 - (step & 1)]
        count = _list_options(index, word, paths[step, :alive], used, options)
        forced = count == 1 and _is_uncontested(index, word, index.given[options[0] & _PLACE])
        alive = _extend(paths[step, :alive], used, options[:count], step, forced, paths[step + 1])
        for rank in range(alive):
            parent, place = paths[step + 1, rank, _PARENT], paths[step + 1, rank, _END] - 1
            for block in range(blocks):
                next_used[rank, block] = used[parent, block]
            if place >= 0:
                next_used[rank, place >> 6] |= 1 << (place & 63)
    return alive


@kernel
def _list_options(index: _Index, word: int, paths: Ints, used: Ints, options: Ints) -> int:
    """For one reference word, stage by stage and in order of place. Returns how many."""
    given, keys, bounds, stages, lists, entries = index
    count = int(np.int64(0))
    for at in range(bounds[word], min(bounds[word + 1], bounds[word] + stages)):
        key, stage = keys[at], min(at - bounds[word], SYNONYM)
        if lists[key, _GIVEN] > WINDOW:
            _drop_spent(lists[key], entries, used[: len(paths)])
        entry, room = lists[key, _FIRST], WINDOW
        while entry >= 0 and room:
            place, entry, room = entries[entry, 0], entries[entry, 1], room - 1
            if stage == EXACT or given[place] != word:
                count = _insert(options, count, stage << _PLACE_BITS | place)
        for path in range(len(paths) if entry >= 0 else 0):
            place = paths[path, _END]
            if 0 <= place < len(given) and _has(index, given[place], key) and (stage == EXACT or given[place] != word):
                count = _insert(options, count, stage << _PLACE_BITS | place)
    return count


@kernel
def _drop_spent(columns: Ints, entries: Ints, used: Ints) -> None:
    """Unlink the places that every path has used, until a window's worth is left at the front of the list."""
    entry, before, kept = columns[_FIRST], -1, 0
    while entry >= 0 and kept < WINDOW:
        place, following, spent = entries[entry, 0], entries[entry, 1], 1
        for path in range(len(used)):
            spent &= used[path, place >> 6] >> (place & 63)
        if not spent:
            before, kept = entry, kept + 1
        elif before < 0:
            columns[_FIRST] = following
        else:
            entries[before, 1] = following
        entry = following


@kernel
def _is_uncontested(index: _Index, word: int, partner: int) -> bool:
    """Whether no other word of the reference could match the only partner that this one has."""
    for at in range(index.bounds[partner], min(index.bounds[partner + 1], index.bounds[partner] + index.stages)):
        key = index.keys[at]
        if index.lists[key, _WANTED] and (index.lists[key, _WANTED] > 1 or not _has(index, word, key)):
            return False
    return True


@kernel
def _has(index: _Index, word: int, key: int) -> bool:
    for at in range(index.bounds[word], index.bounds[word + 1]):  # noqa: SIM110  (numba has no `any` of a generator)
        if index.keys[at] == key:
            return True
    return False


@kernel
def _insert(row: Ints, count: int, option: int) -> int:
    """Into the sorted start of the row, unless it is there. Returns the new count."""
    at = count
    while at and row[at - 1] > option:
        at -= 1
    if at and row[at - 1] == option:
        return count
    for later in range(count, at, -1):
        row[later] = row[later - 1]
    row[at] = option
    return count + 1


@kernel
def _extend(paths: Ints, used: Ints, options: Ints, step: int, forced: bool, beam: Ints) -> int:
    """Give each path each free option and then, unless the match is uncontested, a gap. Keep the best in order."""
    size = 0
    for parent in range(len(paths)):
        passed, end = paths[parent, _DISTANCE], paths[parent, _END]
        for option in range(len(options) + (not forced)):
            place, stage = -2, -1
            if option < len(options):
                place, stage = options[option] & _PLACE, options[option] >> _PLACE_BITS
            if place >= 0 and used[parent, place >> 6] >> (place & 63) & 1:
                continue
            cost = paths[parent, _COST] + (end >= 0 and place != end) - _MATCH_GAIN * (stage == EXACT)
            distance = passed  # Meteor charges an option's distance not to its own path, but to those that pass it by
            passed += abs(step - place)
            at = size
            while at and (beam[at - 1, _COST], beam[at - 1, _DISTANCE]) > (cost, distance):
                for column in range(5 if at < BEAM else 0):
                    beam[at, column] = beam[at - 1, column]
                at -= 1
            if at < BEAM:
                beam[at, _COST], beam[at, _DISTANCE], beam[at, _END] = cost, distance, place + 1
                beam[at, _PARENT], beam[at, _STAGE] = parent, stage
                size = min(size + 1, BEAM)
    return size


@kernel
def _trace_back(paths: Ints, alive: int, links: Ints) -> None:
    best, least = 0, (_MATCH_GAIN, 0)
    for rank in range(alive):
        closed = (paths[-1, rank, _COST] + (paths[-1, rank, _END] >= 0), paths[-1, rank, _DISTANCE])
        if closed < least:
            best, least = rank, closed
    for step in range(len(links), 0, -1):
        links[step - 1, 0], links[step - 1, 1] = max(paths[step, best, _END] - 1, -1), paths[step, best, _STAGE]
        best = paths[step, best, _PARENT]
