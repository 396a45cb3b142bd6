"""Rankings that the report's tests share."""

from dataclasses import replace

import numpy as np
import pandas as pd

import fmscreen

MAPS = ["angle", "z:scale=0.5", "zz:scale=0.3", "zz:reps=3,scale=4"]
MARKUP = '</title></td><marquee a="b">&amp;'
# Each name, and how it is shown.
AWKWARD = {name: name for name in (MARKUP, r"$\nosuch{$", "_hidden", "{{ 7 }}", "猫と犬", "кот")}
AWKWARD |= {"a\x00\x1b\n\u202e\udc80": r"a\x00\x1b\n\u202e\udc80"}


def make_data(counts=(45, 35), width=3, names="abc"):
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    X = rng.normal(0.8 + 0.8 * codes[:, None], 0.4, (len(codes), width))
    return X, np.array(list(names))[codes]


def full_ranking():
    """Three classes, a hold-out, confirmation, and a candidate that fails."""
    maps = [*MAPS, "zz:scale=1e9"]
    return fmscreen.screen(maps, *make_data((40, 30, 36)), holdout=0.25, confirm=2)


def awkward_ranking():
    names = list(AWKWARD)[:3]
    X, y = make_data((20, 20, 20), names=names)
    table = pd.DataFrame(X, columns=names)
    ranking = fmscreen.screen(dict.fromkeys(AWKWARD, "angle"), table, y, preprocess=True)
    read = {"source": "<marquee>" + "long" * 30, "target": MARKUP, "notes": [MARKUP]}
    return replace(ranking, data=replace(ranking.data, **read))
