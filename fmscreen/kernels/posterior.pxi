# A Gaussian process on two classes, with a logistic likelihood, by Laplace's approximation
# (Rasmussen and Williams, 2006, sections 3.4 and 5.5). A search fits thousands of small ones, on
# several threads, where LAPACK's wrappers would take most of the time and hold the GIL.

from libc.math cimport M_PI, NAN, log
from libc.string cimport memset

cdef enum:
    STRIP = 4 * F64_LANES  # columns that are summed at once
    MODE_STEPS = 20


cdef inline void combine_rows(double* out, const double* factors, const double* rows,
                              Py_ssize_t stride, Py_ssize_t first, Py_ssize_t stop,
                              double sign) noexcept nogil:
    """One strip of out += sign * the sum over k of factors[k * stride] * rows[k]."""
    cdef f64v sums[8]
    cdef Py_ssize_t k = first
    cdef int j
    for j in range(8):
        sums[j] = zero_f64()
    while k + 1 < stop:
        for j in range(8):
            sums[j] = sums[j] + ((<const f64v*>(rows + (k + j // 4) * stride))[j % 4]
                                 * factors[(k + j // 4) * stride])
        k += 2
    for j in range(4):
        if k < stop:
            sums[j] = sums[j] + (<const f64v*>(rows + k * stride))[j] * factors[k * stride]
        (<f64v*>out)[j] = (<f64v*>out)[j] + (sums[j] + sums[j + 4]) * sign


cdef inline double softplus(double x) noexcept nogil:
    return max(x, 0.0) + log1p(exp(-abs(x)))


cdef class Posterior:
    """Of some `rows` of a covariance. At its mode, the decision function is covariance @ duals."""

    cdef const Py_ssize_t[::1] rows
    cdef const double[::1] signs, weights
    cdef Py_ssize_t size, stride
    cdef double[:, ::1] covariance
    cdef double[:, ::1] root     # upper Cholesky factor of the covariance plus the noise
    cdef double[:, ::1] inverse  # of that sum, if `inverted`
    cdef double[:, ::1] halved   # the inverse of the root's transpose
    cdef double[::1] duals, values, noise, aim, aimed
    cdef bint inverted

    def __init__(self, rows, signs, weights):
        self.rows, self.signs, self.weights, self.size = rows, signs, weights, len(rows)
        self.stride = (self.size + STRIP - 1) // STRIP * STRIP + F64_LANES  # never a power of two
        matrices = np.zeros((4, self.size, self.stride))
        self.covariance, self.root, self.inverse, self.halved = matrices
        self.duals, self.values, self.noise, self.aim, self.aimed = np.zeros((5, self.size))

    def fit(self, const double[:, ::1] whole, double tolerance):
        """Minus the log of the marginal likelihood. Newton's method starts from the last mode."""
        cdef Py_ssize_t i, j, n = self.size
        cdef double loss, before, doubt, flat = 0
        with nogil:
            self.inverted = False
            for i in range(n):
                flat += self.weights[i] * log(2)
                for j in range(n):
                    self.covariance[i, j] = whole[self.rows[i], self.rows[j]]
            loss = self.loss_at(&self.duals[0], &self.values[0])
            if not loss < flat:
                self.duals[:] = 0
                self.values[:] = 0
                loss = flat
            for _ in range(MODE_STEPS):
                for i in range(n):
                    doubt = 1 / (1 + exp(self.signs[i] * self.values[i]))
                    self.noise[i] = 1 / max(self.weights[i] * doubt * (1 - doubt), 1e-9)
                    self.aim[i] = self.signs[i] * self.weights[i] * doubt * self.noise[i]
                    self.aim[i] += self.values[i]
                if not self.factorise():
                    loss = NAN
                    break
                self.solve(&self.aim[0], True)
                before, loss = loss, self.step_down(loss)
                if before - loss < tolerance:
                    break
            for i in range(n):
                loss += log(self.root[i, i] / sqrt(self.noise[i]))
        return loss

    def add_slopes(self, double[:, ::1] whole, double factor):
        """The derivatives of the last fit's loss by the covariance's entries."""
        cdef Py_ssize_t i, j, n = self.size
        with nogil:
            self.invert()
            # A change to the covariance also moves the mode, and with it the noise.
            for i in range(n):
                self.aim[i] = ((1 / (1 + exp(self.values[i])) - 0.5)
                               * (1 - self.inverse[i, i] * self.noise[i]))
            for i in range(n):
                self.aimed[i] = inner(&self.covariance[i, 0], &self.aim[0], n)
            for i in range(n):
                self.aim[i] -= inner(&self.inverse[i, 0], &self.aimed[0], n) + self.duals[i] / 2
            self.add_outer(whole, &self.aim[0], &self.duals[0], factor / 2, factor / 2)

    def add_probe(self, double[:, ::1] whole, double factor, double[:, ::1] draws):
        """Like the slopes, from two rows of normal draws. Its covariance is twice Fisher's."""
        with nogil:
            self.solve(&draws[0, 0], False)
            self.solve(&draws[1, 0], False)
            self.add_outer(whole, &draws[0, 0], &draws[1, 0], factor / 2, 0)

    def left_out(self):
        """The last fit's cross-entropy on each row, as the others predict it."""
        cdef double loss = 0, variance, mean
        cdef Py_ssize_t i
        with nogil:
            self.invert()
            for i in range(self.size):
                variance = max(1 / self.inverse[i, i] - self.noise[i], 0.0)
                mean = (self.values[i] - variance * self.duals[i]) / sqrt(1 + M_PI / 8 * variance)
                loss += self.weights[i] * softplus(-self.signs[i] * mean)
        return loss

    cdef double loss_at(self, const double* duals, double* values) noexcept nogil:
        cdef double loss = 0
        cdef Py_ssize_t i
        for i in range(self.size):
            values[i] = inner(&self.covariance[i, 0], duals, self.size)
            loss += duals[i] * values[i] / 2
            loss += self.weights[i] * softplus(-self.signs[i] * values[i])
        return loss

    cdef double step_down(self, double loss) noexcept nogil:
        """Move the duals towards `aim`, half as far each time, until the loss falls."""
        cdef double found
        cdef Py_ssize_t i
        for _ in range(HALVINGS):
            found = self.loss_at(&self.aim[0], &self.aimed[0])
            if found <= loss:
                memcpy(&self.duals[0], &self.aim[0], self.size * sizeof(double))
                memcpy(&self.values[0], &self.aimed[0], self.size * sizeof(double))
                return found
            for i in range(self.size):
                self.aim[i] = (self.aim[i] + self.duals[i]) / 2
        return loss

    cdef bint factorise(self) noexcept nogil:
        cdef double* root = &self.root[0, 0]
        cdef double* row
        cdef double scale
        cdef Py_ssize_t i, j, n = self.size, stride = self.stride
        for i in range(n):
            row = root + i * stride
            memcpy(row + i, &self.covariance[i, i], (n - i) * sizeof(double))
            row[i] += self.noise[i]
            for j in range(i // STRIP, (n + STRIP - 1) // STRIP):
                combine_rows(row + j * STRIP, root + i, root + j * STRIP, stride, 0, i, -1)
            if not row[i] > 0:
                return False
            memset(row + i // STRIP * STRIP, 0, i % STRIP * sizeof(double))
            scale = 1 / sqrt(row[i])
            for j in range(i, n):
                row[j] *= scale
        return True

    cdef void solve(self, double* vector, bint both) noexcept nogil:
        """By the root and, first, if `both`, by its transpose."""
        cdef Py_ssize_t i, j, n = self.size
        cdef const double* row
        cdef double known
        for i in range(n if both else 0):
            row = &self.root[i, 0]
            known = vector[i] = vector[i] / row[i]
            for j in range(i + 1, n):
                vector[j] -= known * row[j]
        for i in range(n - 1, -1, -1):
            row = &self.root[i, 0]
            vector[i] = (vector[i] - inner(row + i + 1, vector + i + 1, n - i - 1)) / row[i]

    cdef void invert(self) noexcept nogil:
        cdef double* halved = &self.halved[0, 0]
        cdef double* row
        cdef double scale
        cdef Py_ssize_t i, j, n = self.size, stride = self.stride
        if self.inverted:
            return
        self.inverted = True
        for i in range(n):
            row, scale = halved + i * stride, 1 / self.root[i, i]
            memset(row, 0, i * sizeof(double))
            row[i] = scale
            for j in range(i // STRIP + 1):
                combine_rows(row + j * STRIP, &self.root[0, i], halved + j * STRIP, stride,
                             j * STRIP, i, -scale)
        for i in range(n):
            row = &self.inverse[i, 0]
            memset(row, 0, stride * sizeof(double))
            for j in range(i // STRIP + 1):
                combine_rows(row + j * STRIP, halved + i, halved + j * STRIP, stride, i, n, 1)
            for j in range(i):
                self.inverse[j, i] = row[j]

    cdef void add_outer(self, double[:, ::1] whole, const double* a, const double* b,
                        double factor, double of_inverse) noexcept nogil:
        cdef Py_ssize_t i, j
        for i in range(self.size):
            for j in range(self.size):
                whole[self.rows[i], self.rows[j]] += (factor * (a[i] * b[j] + b[i] * a[j])
                                                      + of_inverse * self.inverse[i, j])
