#!/bin/bash
# Apertium through a third language: a line in, a line out. Usage: via.sh eng-cat cat-spa
[ "${BASH##*/}" = bash ] || exec bash "$0" "$@"
set -o pipefail

# The HMM tagger carries state from one text to the next, so it starts afresh for each. The perceptron (-x) has none.
apertium-tagger() {
    if [[ " $*" =~ \ -[a-z]*x ]]; then command apertium-tagger "$@"; return; fi
    while IFS= read -r -d '' text; do
        [ -z "$text" ] || printf %s "$text" | command apertium-tagger "$@" || return
    done
}
export -f apertium-tagger

# Lines travel in Apertium's stream format, each ended by .[] and a NUL, which no word can cross.
sed 's/[][\\^$/@<>{}]/\\&/g; s/~/[~]/g; s/$/.[]/' | tr '\n' '\0' |
    apertium -z -u -f none "$1" | apertium -z -u -f none "$2" |
    tr '\0' '\n' | sed -E '/^$/d; s/\.?\[]//; s/\[~]/~/g; s/\\(.)/\1/g'
