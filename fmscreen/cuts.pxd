# For Cython scorers: `from fmscreen.cuts cimport Cut, Cutter`, compiled as C or C++.

from libc.stdint cimport int64_t


cdef struct Cut:
    int64_t score  # the weight of the rows that clear the threshold
    double threshold
    int sign       # +1 if the positive class lies above the threshold; 0 if there is no cut


cdef struct Binning:  # bins that widen away from the centre, so that no tail crowds the rest
    double centre     # like `knee`, in halved values, which cannot overflow
    double knee       # the distance within which bins are evenly wide
    int64_t lowest    # the `level` at which bin 0 starts
    int shift         # the bits of a level that lie within one bin


cdef class Cutter:
    cdef object objective, memory
    cdef const Py_ssize_t* rows
    cdef const int64_t* weights
    cdef Py_ssize_t ends[3]
    cdef int n_bins
    cdef double clearance
    cdef double* values
    cdef int* bins
    cdef int64_t* below[2]
    cdef char* open
    cdef void* entries

    cdef Cut best(self, const double* values, Py_ssize_t stride, int64_t floor) noexcept nogil
    cdef Binning plan_bins(self, const double* values, Py_ssize_t stride, int n_bins, double low,
                           double high) noexcept nogil
    cdef int64_t tally(self, Binning binning, double largest) noexcept nogil
    cdef Py_ssize_t collect(self, int side, Py_ssize_t first) noexcept nogil
    cdef bint clears(self, double low, double high) noexcept nogil


cpdef tuple best_cuts(const double[:, :] values, object objective)
cpdef list best_axes(const double[:, :] values, object objective, int top=*)
