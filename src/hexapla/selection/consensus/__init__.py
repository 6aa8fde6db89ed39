"""Learned n-gram consensus, the default method.

A small network predicts, for each n-gram of any candidate, the probability that a reference would contain it. A
candidate's score is its expected number of matches, weighted as the metrics would, less a penalty for its length.

That is minimum Bayes risk (MBR) decoding with a linear corpus metric (Tromble et al., 2008), with learned
probabilities in place of a decoder's posteriors. Start at `scorer`; `sentences` applies it to paragraphs, and
`training` fits it.
"""
