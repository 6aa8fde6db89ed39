"use strict";

// Words, with scripts that have no spaces taken a character at a time. An emoji sequence stays whole.
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const TOKEN = new RegExp(String.raw`(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+|\p{RI}{2}|\S(?:[\p{M}\p{EMod}]|\u200d\S)*`, "gu");
const ALIGNMENT_CELLS = 4e7;

/** For each of `words`, its place in `others` under a longest common subsequence, or -1. */
function align(words, others) {
  if (words.length * others.length > ALIGNMENT_CELLS) {  // too long to align: mark only the words that `others` lacks
    const present = new Set(others);
    return words.map((word) => (present.has(word) ? 0 : -1));
  }
  const longest = Array.from({ length: words.length + 1 }, () => new Uint16Array(others.length + 1));
  for (let i = words.length - 1; i >= 0; i--) {
    for (let j = others.length - 1; j >= 0; j--) {
      longest[i][j] = words[i] === others[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  const places = words.map(() => -1);
  for (let i = 0, j = 0; i < words.length && j < others.length; ) {
    if (words[i] === others[j]) places[i++] = j++;
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return places;
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), className ? { className } : {});
  made.append(...children);
  return made;
}

/** `text` as nodes, with a mark on each stretch that `other` lacks and a caret where only `other` has words. */
function markDifferences(text, other) {
  const tokens = [...text.matchAll(TOKEN)];
  const others = other.match(TOKEN) ?? [];
  const places = align(tokens.map((token) => token[0]), others);
  const nodes = new DocumentFragment();
  let done = 0;
  tokens.forEach((token, at) => {
    const before = text.slice(done, token.index);
    const previous = at ? places[at - 1] : null;
    done = token.index + token[0].length;
    if (places[at] < 0 && previous === -1) nodes.lastChild.append(before, token[0]);
    else if (places[at] < 0) nodes.append(before, element("mark", "", token[0]));
    else if (previous !== -1 && places[at] > (previous ?? -1) + 1) nodes.append(before, element("span", "gap"), token[0]);
    else nodes.append(before, token[0]);
  });
  if (places.at(-1) >= 0 && places.at(-1) < others.length - 1) nodes.append(element("span", "gap"));
  nodes.append(text.slice(done));
  return nodes;
}
