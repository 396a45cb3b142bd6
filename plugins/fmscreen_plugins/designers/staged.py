"""The default designer. Each stage looks for another kind of structure."""

from dataclasses import replace

from fmscreen import Brief, Designer, Sketches
from fmscreen_plugins.designers import evolution, smooth, subsets
from fmscreen_plugins.designers.genes import GenePool


class Staged(Designer):
    def propose(self, brief: Brief) -> Sketches:
        found = yield from smooth.on_every_feature(brief)
        telling = subsets.telling(brief)
        found += yield from subsets.on_few_features(brief, telling, found[0].loss if found else 0)
        found = smooth.best_first(found)[:1]
        if found:
            yield smooth.cheaper(brief, found[0])
        starts = [one.sketch for one in brief.starts[:1]]
        yield [smooth.freed(one, "scaled", smooth.SCALES) for one in starts]
        glances = yield [replace(one.sketch, steps=0) for one in found]
        rival = min((one.loss for one in glances if one), default=0.0)
        yield from evolution.evolve(GenePool.suited_to(brief), telling, rival)
