# Randomised decision trees (Geurts, Ernst and Wehenkel, 2006), for the classical comparison. Rows
# to predict go down each tree as it grows, so none is stored. The draws are our own, so that a
# saved comparison can be made again under any library.

cdef struct Grower:
    const double* columns  # a row of values for each feature
    Py_ssize_t n_rows, n_features, n_classes, tries, least_rows
    const Py_ssize_t* codes
    const double* weights
    double* votes
    double* totals  # of the weights in a node, by class
    double* lower_totals  # and on the lower side of a split
    uint64_t state


cdef inline Py_ssize_t draw_below(Grower* g, Py_ssize_t count) noexcept nogil:
    g.state = g.state * 6364136223846793005ULL + 1442695040888963407ULL
    return ((g.state >> 32) * <uint64_t>count) >> 32


cdef Py_ssize_t move_lower_first(
    Py_ssize_t* rows, Py_ssize_t count, const double* values, double cut
) noexcept nogil:
    cdef Py_ssize_t place, row, n_lower = 0
    for place in range(count):
        row = rows[place]
        rows[place] = rows[n_lower]
        rows[n_lower] = row
        n_lower += values[row] < cut
    return n_lower


cdef const double* best_split(
    Grower* g, Py_ssize_t* rows, Py_ssize_t count, double total, double* best_cut
) noexcept nogil:
    """The values of the feature that lowers Gini's impurity most, of some cuts between two rows."""
    cdef const double* values
    cdef const double* best = NULL
    cdef double cut, one, other, lower, gain, most = -1
    cdef Py_ssize_t attempt, place, row, code, n_lower, n_tried = 0
    for attempt in range(8 * g.tries + 32):
        values = g.columns + draw_below(g, g.n_features) * g.n_rows
        one = values[rows[draw_below(g, count)]]
        other = values[rows[draw_below(g, count)]]
        if one == other:
            continue
        cut, n_lower, lower, gain = (one + other) / 2, 0, 0, 0
        for code in range(2 * g.n_classes):
            g.lower_totals[code] = 0
        for place in range(count):
            row = rows[place]
            g.lower_totals[2 * g.codes[row] + (values[row] < cut)] += g.weights[row]
            n_lower += values[row] < cut
        if min(n_lower, count - n_lower) < g.least_rows:
            continue
        for code in range(g.n_classes):
            lower += g.lower_totals[2 * code + 1]
        for code in range(g.n_classes):
            one, other = g.lower_totals[2 * code + 1], g.lower_totals[2 * code]
            gain += one * one / lower + other * other / (total - lower)
        if gain > most:
            most, best, best_cut[0] = gain, values, cut
        n_tried += 1
        if n_tried == g.tries:
            break
    return best


cdef void grow(
    Grower* g, Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t* asked, Py_ssize_t n_asked
) noexcept nogil:
    cdef Py_ssize_t place, code, n_present = 0, n_lower, n_asked_lower
    cdef double total = 0, cut = 0
    cdef const double* values = NULL
    for code in range(g.n_classes):
        g.totals[code] = 0
    for place in range(count):
        g.totals[g.codes[rows[place]]] += g.weights[rows[place]]
    for code in range(g.n_classes):
        total += g.totals[code]
        n_present += g.totals[code] > 0
    if n_present > 1 and count >= 2 * g.least_rows:
        values = best_split(g, rows, count, total, &cut)
    if not values:
        for place in range(n_asked):
            for code in range(g.n_classes):
                g.votes[asked[place] * g.n_classes + code] += g.totals[code] / total
        return
    n_lower = move_lower_first(rows, count, values, cut)
    n_asked_lower = move_lower_first(asked, n_asked, values, cut)
    grow(g, rows, n_lower, asked, n_asked_lower)
    grow(g, rows + n_lower, count - n_lower, asked + n_asked_lower, n_asked - n_asked_lower)


def forest_votes(
    const double[:, ::1] columns,
    const Py_ssize_t[::1] codes,
    const double[::1] weights,
    Py_ssize_t[::1] rows,
    Py_ssize_t[::1] asked,
    Py_ssize_t n_trees,
    Py_ssize_t tries,
    Py_ssize_t least_rows,
    uint64_t seed,
):
    """(all rows, classes): the votes on the rows `asked`, by trees that grow on `rows`.

    A node takes the best of so many `tries`, and a leaf has `least_rows`. Both lists are shuffled.
    """
    cdef list owner = []
    cdef Grower g
    cdef Py_ssize_t tree
    g.n_features, g.n_rows, g.n_classes = columns.shape[0], columns.shape[1], np.max(codes) + 1
    votes = np.zeros((g.n_rows, g.n_classes))
    cdef double[:, ::1] tally = votes
    g.columns, g.codes, g.weights, g.votes = &columns[0, 0], &codes[0], &weights[0], &tally[0, 0]
    g.totals = <double*>reserve(owner, 24 * g.n_classes)
    g.lower_totals, g.tries, g.least_rows, g.state = g.totals + g.n_classes, tries, least_rows, seed
    with nogil:
        for tree in range(n_trees):
            if g.n_rows > 4000:
                with gil:
                    checkpoint()
            grow(&g, &rows[0], rows.shape[0], &asked[0], asked.shape[0])
    return votes
