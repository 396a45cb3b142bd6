"""The baseline: circuits from the same genes as evolution's, drawn without regard to any score."""

from fmscreen import Brief, Designer, Scored, Sketches
from fmscreen_plugins.designers.genes import GenePool, trainings
from fmscreen_plugins.designers.smooth import best_first

BATCH, TRAINED = 64, 3
RESERVE = 750  # of the budget, for training the best


class RandomSearch(Designer):
    def propose(self, brief: Brief) -> Sketches:
        pool, best = GenePool.suited_to(brief), list[Scored]()
        reserve = min(RESERVE, brief.left() // 2)
        while (count := min(BATCH, brief.left() - reserve)) > 0:
            drawn = [pool.sketch("random", pool.draw()) for _ in range(count)]
            best = best_first([*best, *(yield drawn)])[:TRAINED]
        yield [each for one in best for each in trainings(one.sketch)]
