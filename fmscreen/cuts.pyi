from fmscreen._base.arrays import Floats
from fmscreen.kernels.objective import Objective

def best_cuts(values: Floats, objective: Objective) -> tuple[Floats, Floats, Floats]: ...
def best_axes(
    values: Floats, objective: Objective, top: int = 1
) -> list[tuple[float, int, float, int]]: ...
