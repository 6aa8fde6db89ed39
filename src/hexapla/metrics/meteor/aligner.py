"""Meteor's aligner: a beam search along the reference for the most exact matches, then the fewest chunks.

Words are numbers in a `Vocabulary`. Its ties and pruning are those of Meteor 1.5, since they move the score.
"""

from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Bytes, Ints
from hexapla.core.kernels import kernel

BEAM = 40
EXACT, STEM, SYNONYM = 0, 1, 2
_MATCH_GAIN = 2**20  # a path's cost is its chunks, less this for each exact match
# A path's columns. _END is the output place after its last match, or -1 after a gap.
_COST, _DISTANCE, _END, _PARENT, _STAGE = range(5)


class Vocabulary(NamedTuple):
    stems: Ints  # for each word, a number that words of one stem share
    senses: Ints  # word w has the synsets `senses[sense_bounds[w]:sense_bounds[w + 1]]`, numbered from 0
    sense_bounds: Ints


@kernel
def align_pairs(words: Ints, bounds: Ints, outputs: Ints, references: Ints, vocabulary: Vocabulary) -> Ints:
    """(output place, stage) for each word of each pair's reference. No partner is place -1."""
    lengths = bounds[1:] - bounds[:-1]
    steps, places, total = lengths[references].max(), lengths[outputs].max(), lengths[references].sum()
    links, marks = np.empty((total, 2), np.int64), np.full(len(vocabulary.senses), -1)
    related, paths = np.empty((steps, places), np.uint8), np.empty((steps + 1, BEAM, 5), np.int64)
    claims, options = np.empty(places, np.int64), np.empty((2 * places, 2), np.int64)
    taken, done = np.empty((2, places // 64 + 1, BEAM), np.int64), 0
    for pair in range(len(outputs)):
        given = words[bounds[outputs[pair]] : bounds[outputs[pair] + 1]]
        wanted = words[bounds[references[pair]] : bounds[references[pair] + 1]]
        _relate(given, wanted, vocabulary.stems, vocabulary.senses, vocabulary.sense_bounds, marks, related)
        alive = _search(related[: len(wanted)], claims[: len(given)], taken, options, paths)
        _trace_back(paths[: len(wanted) + 1], alive, links[done : done + len(wanted)])
        done += len(wanted)
    return links


@kernel
def _relate(given: Ints, wanted: Ints, stems: Ints, senses: Ints, bounds: Ints, marks: Ints, related: Bytes) -> None:
    """[wanted word, given word]: a bit for each stage at which they match. Equal texts match only exactly."""
    equal = len(given) == len(wanted)
    for at in range(len(given) if equal else 0):
        equal &= given[at] == wanted[at]
    for row, word in enumerate(wanted):
        for sense in range(bounds[word], bounds[word + 1]):
            marks[senses[sense]] = word
        for column, other in enumerate(given):
            related[row, column] = (other == word) << EXACT
            if other != word and not equal:
                shared = False
                for sense in range(bounds[other], bounds[other + 1] if bounds[word + 1] > bounds[word] else 0):
                    shared |= marks[senses[sense]] == word
                related[row, column] = (stems[other] == stems[word]) << STEM | shared << SYNONYM


@kernel
def _search(related: Bytes, claims: Ints, taken: Ints, options: Ints, paths: Ints) -> int:
    """Returns how many paths reach the end. `taken` has a bit for each place that a path has used, now and next."""
    places, blocks = len(claims), len(claims) // 64 + 1
    claims[:] = 0
    for step in range(len(related)):
        for place in range(places):
            claims[place] += related[step, place] != 0
    paths[0, 0, _COST], paths[0, 0, _DISTANCE], paths[0, 0, _END] = 0, 0, -1
    taken[0, :blocks, 0] = 0
    alive = int(np.int64(1))  # a bare 1 would compile the callees twice
    for step in range(len(related)):
        used, next_used = taken[step & 1], taken[1 - (step & 1)]
        count = _list_options(related[step][:places], options)
        forced = count == 1 and claims[options[0, 0]] == 1
        alive = _extend(paths[step, :alive], used, options[:count], step, forced, paths[step + 1])
        for rank in range(alive):
            for block in range(blocks):
                next_used[block, rank] = used[block, paths[step + 1, rank, _PARENT]]
            place = paths[step + 1, rank, _END] - 1
            if place >= 0:
                next_used[place >> 6, rank] |= 1 << (place & 63)
    return alive


@kernel
def _list_options(related: Bytes, options: Ints) -> int:
    """Rows of (place, stage) for one reference word, stage by stage."""
    count = 0
    for stage in range(SYNONYM + 1):
        for place in range(len(related)):
            if related[place] >> stage & 1:
                options[count, 0], options[count, 1] = place, stage
                count += 1
    return count


@kernel
def _extend(paths: Ints, used: Ints, options: Ints, step: int, forced: bool, beam: Ints) -> int:
    """Give each path each free option and then, unless the match is uncontested, a gap. Keep the best in order."""
    size = 0
    for parent in range(len(paths)):
        passed, end = paths[parent, _DISTANCE], paths[parent, _END]
        for option in range(len(options) + (not forced)):
            place, stage = (options[option, 0], options[option, 1]) if option < len(options) else (-2, -1)
            if place >= 0 and used[place >> 6, parent] >> (place & 63) & 1:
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
