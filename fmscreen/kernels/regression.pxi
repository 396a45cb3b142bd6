# Small logistic regressions, for sums of a few axes. A design has a row for each coefficient.

from libc.math cimport exp, log1p, sqrt

cdef enum:
    NEWTON_STEPS = 8
    HALVINGS = 12


cdef inline double inner(const double* a, const double* b, Py_ssize_t size) noexcept nogil:
    cdef f64v sums[4]
    cdef Py_ssize_t i, blocks = size // (4 * F64_LANES)
    cdef double total = 0
    cdef int j
    for j in range(4):
        sums[j] = zero_f64()
    for i in range(blocks):
        for j in range(4):
            sums[j] = sums[j] + (<const f64v*>a)[4 * i + j] * (<const f64v*>b)[4 * i + j]
    sums[0] = sums[0] + sums[1] + (sums[2] + sums[3])
    for j in range(F64_LANES):
        total += lane_f64(sums[0], j)
    for i in range(blocks * 4 * F64_LANES, size):
        total += a[i] * b[i]
    return total


cdef class Logistic:
    """The weighted cross-entropy with `targets`, plus ridges * coefficients**2 / 2."""

    cdef const double[:, ::1] design
    cdef const double[::1] targets, weights, ridges
    cdef Py_ssize_t size, n_rows
    cdef double[::1] point, slope, step, spare_point, sums, chances, scratch
    cdef double[:, ::1] slopes, root
    cdef readonly object coefficients, derivatives, inverse
    cdef readonly double loss

    def __init__(self, design, targets, weights, ridges, start):
        self.design, self.targets, self.weights, self.ridges = design, targets, weights, ridges
        self.size, self.n_rows = self.design.shape[0], self.design.shape[1]
        cdef double[:, ::1] small = np.empty((3 + self.size, self.size))
        cdef double[:, ::1] large = np.empty((3, self.n_rows))
        self.slope, self.step, self.spare_point, self.root = small[0], small[1], small[2], small[3:]
        self.sums, self.chances, self.scratch = large[0], large[1], large[2]
        self.point = self.coefficients = np.array(start, float)
        self.slopes = self.derivatives = np.empty((2, self.n_rows))  # residuals and curvatures

    def fit(self, double tolerance):
        """Newton's method, with steps halved until the loss falls. It sets the Hessian's inverse."""
        cdef double[:, ::1] inverse = np.empty((self.size, self.size))
        cdef Py_ssize_t i, j, turn
        cdef double loss
        with nogil:
            self.loss = self.evaluate(&self.point[0], True)
            for turn in range(NEWTON_STEPS):
                if self.plan_step(False) < 2 * tolerance or turn == NEWTON_STEPS - 1:
                    break
                for _ in range(HALVINGS):
                    for i in range(self.size):
                        self.spare_point[i] = self.point[i] + self.step[i]
                        self.step[i] /= 2
                    loss = self.evaluate(&self.spare_point[0], True)
                    if loss < self.loss:
                        break
                self.point[:] = self.spare_point
                self.loss = loss
            for i in range(self.size):
                for j in range(self.size):
                    inverse[i, j] = i == j
                self.solve(&inverse[i, 0])
        self.inverse = inverse.base
        return self

    def sharpen(self, Py_ssize_t n_steps, double growth):
        """(1 + n_steps, size): the start, and steps towards the fewest errors. Each makes the
        curve steeper, and heeds a row less the more it is wrong."""
        cdef double[:, ::1] path = np.empty((1 + n_steps, self.size))
        cdef Py_ssize_t turn, i
        with nogil:
            path[0, :] = self.point
            for turn in range(n_steps):
                for i in range(self.size):
                    self.point[i] *= growth
                self.evaluate(&self.point[0], False)
                self.plan_step(True)
                for i in range(self.size):
                    self.point[i] += self.step[i]
                path[turn + 1, :] = self.point
        return path.base

    def add_gains(self, const double[:, ::1] values, const double[:, ::1] crossed,
                  const double[::1] ridges, double[:, ::1] gains):
        """Add how far each row of `values` would lower the loss, by a quadratic model: in column 0
        as one more term, and in column j in place of term j. `crossed` has its products with the
        design's rows under the curvatures."""
        cdef const double[:, ::1] inverse = self.inverse
        cdef Py_ssize_t axis, i, j
        cdef double slope, bend, own, moved
        with nogil:
            for axis in range(values.shape[0]):
                for i in range(self.n_rows):
                    self.scratch[i] = values[axis, i] * self.slopes[1, i]
                for j in range(self.size):
                    self.step[j] = inner(&inverse[j, 0], &crossed[axis, 0], self.size)
                slope = inner(&values[axis, 0], &self.slopes[0, 0], self.n_rows)
                bend = ridges[axis] + max(0.0, inner(&values[axis, 0], &self.scratch[0], self.n_rows)
                                          - inner(&self.step[0], &crossed[axis, 0], self.size))
                gains[axis, 0] += slope * slope / bend / 2
                for j in range(1, self.size):
                    own = 1 / inverse[j, j]
                    moved = slope + self.step[j] * self.point[j] * own
                    gains[axis, j] += (moved * moved / (bend + self.step[j] * self.step[j] * own)
                                       - self.point[j] * self.point[j] * own) / 2

    cdef double evaluate(self, const double* point, bint with_loss) noexcept nogil:
        """Set each row's chance."""
        cdef Py_ssize_t i, j
        cdef double loss = 0, odds, total
        cdef double* sums = &self.sums[0]
        cdef const double* row
        self.sums[:] = 0
        for j in range(self.size):
            row = &self.design[j, 0]
            for i in range(self.n_rows):
                sums[i] += point[j] * row[i]
            loss += self.ridges[j] * point[j] * point[j] / 2
        for i in range(self.n_rows):
            total = sums[i]
            odds = exp(-min(fabs(total), 30.0))
            self.chances[i] = (1 if total > 0 else odds) / (1 + odds)
            if with_loss:
                loss += self.weights[i] * (max(total, 0.0) + log1p(odds) - self.targets[i] * total)
        return loss

    cdef double plan_step(self, bint forgiving) noexcept nogil:
        """Set Newton's step, and the Hessian's Cholesky root. Returns twice the expected gain."""
        cdef Py_ssize_t i, j, k
        cdef double error, weight, entry
        for i in range(self.n_rows):
            error = self.targets[i] - self.chances[i]
            weight = self.weights[i] * (1 - fabs(error) if forgiving else 1)
            self.slopes[0, i] = weight * error
            self.slopes[1, i] = weight * self.chances[i] * (1 - self.chances[i])
        for j in range(self.size):
            for i in range(self.n_rows):
                self.scratch[i] = self.design[j, i] * self.slopes[1, i]
            for k in range(j + 1):
                entry = (inner(&self.scratch[0], &self.design[k, 0], self.n_rows)
                         - inner(&self.root[j, 0], &self.root[k, 0], k))
                if k < j:
                    self.root[j, k] = entry / self.root[k, k]
                else:
                    self.root[j, j] = sqrt(max(entry, 0.0) + self.ridges[j])
            self.step[j] = self.slope[j] = (inner(&self.design[j, 0], &self.slopes[0, 0], self.n_rows)
                                            - self.ridges[j] * self.point[j])
        self.solve(&self.step[0])
        return inner(&self.step[0], &self.slope[0], self.size)

    cdef void solve(self, double* vector) noexcept nogil:
        """Multiply it by the Hessian's inverse."""
        cdef Py_ssize_t j, k
        for j in range(self.size):
            vector[j] = (vector[j] - inner(&self.root[j, 0], vector, j)) / self.root[j, j]
        for j in reversed(range(self.size)):
            vector[j] /= self.root[j, j]
            for k in range(j):
                vector[k] -= self.root[j, k] * vector[j]
