"""One order of qubits for all the rows of a map, whose circuits may each use other ones."""

from collections.abc import Sequence

from fmscreen import InputError
from fmscreen_plugins.frameworks.native import Labels, Native


def common_labels(name: str, natives: Sequence[Native], known: Labels, fixed: bool) -> Labels:
    """The order for these circuits. `known` is that of earlier rows, or the user's if `fixed`."""
    orders = {native.labels for native in natives}
    used = set().union(*orders)
    if not (used or known):
        raise InputError(
            f"The map {name!r} applies no gates, and returns nothing. Is a `return` missing?"
        )
    if used <= {*known}:
        return known
    if fixed:
        raise InputError(f"The map {name!r} uses {used - {*known}}, beyond `wires`.")
    used.update(known)
    if len(orders) == 1 and not known:
        return orders.pop()
    ordered = natives[0].ordered(used)
    if ordered and ordered[: len(known)] == known:  # so no qubit of earlier rows is renumbered
        return ordered
    raise InputError(
        f"The qubits of {name!r}, or their order, vary with the row. List them all, "
        "in order: feature_map(function, wires=[...])."
    )
