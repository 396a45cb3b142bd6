# The order in which rows get keys.
#
# On real data, thousands of axes nearly match the best one, and get most rows right. They err on
# much the same rows as it does, so those rows prove soonest that they lose.

from fmscreen.cuts cimport Cutter

cdef extern from "<algorithm>" namespace "std" nogil:
    void sort[Iterator, Compare](Iterator first, Iterator last, Compare less)

cdef enum:
    EASY_EVERY = 6  # an easy row among the hard ones refutes the opposite sign


cdef struct Placed:
    double ease
    Py_ssize_t row


cdef inline bint harder(const Placed& a, const Placed& b) noexcept nogil:
    return a.ease < b.ease


cdef void hardest_first(Cutter cutter, const double* values, Placed* placed,
                        Py_ssize_t* rows) noexcept nogil:
    """Order each class's rows by how far a good axis's `values` put them on their own side."""
    cdef int sign = cutter.best(values, 1, 0).sign, side
    cdef Py_ssize_t slot, first, size, hard, easy
    for side in range(2):
        first, size = cutter.ends[side], cutter.ends[side + 1] - cutter.ends[side]
        for slot in range(size):
            placed[slot].row = cutter.rows[first + slot]
            placed[slot].ease = values[placed[slot].row] * sign * (2 * side - 1)
        sort(placed, placed + size, harder)
        hard, easy = 0, size
        for slot in range(size):
            if slot % EASY_EVERY == EASY_EVERY - 1:
                easy -= 1
                rows[first + slot] = placed[easy].row
            else:
                rows[first + slot] = placed[hard].row
                hard += 1
