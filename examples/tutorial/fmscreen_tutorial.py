"""A first plugin: a feature map, a sampler and a scorer."""

import numpy as np

import fmscreen


class Star(fmscreen.CircuitMap):
    """RY(scale * x) on each qubit, then a CX from qubit 0 to each of the others."""

    def __init__(self, reps: int = 1, scale: float = 1.0) -> None:
        fmscreen.require(reps >= 1, "reps", reps, "1 or more")
        self.reps, self.scale = reps, scale

    def circuit(self, n_features: int) -> fmscreen.Circuit:
        circuit = fmscreen.Circuit(n_features)
        for _ in range(self.reps):
            for qubit, x in enumerate(fmscreen.Angle.inputs(n_features)):
                circuit.rotate("Y", [qubit], self.scale * x)
            for qubit in range(1, n_features):
                circuit.cx(0, qubit)
        return circuit


@fmscreen.hookimpl
def fmscreen_feature_maps(register: fmscreen.Register) -> None:
    register("star", Star)


class Lucky(fmscreen.Sampler):
    """Random batches, for as long as each one improves on the best score."""

    def __init__(self, batch: int = 50, budget: int = 1000) -> None:
        self.batch, self.budget = batch, budget

    def plan(self, job: fmscreen.Job) -> fmscreen.Plan:
        return fmscreen.Plan(budget=self.budget, steers=False)

    def propose(self, job: fmscreen.Job) -> fmscreen.Proposals:
        best = 0.0
        while True:
            scores = yield job.draw(self.batch)
            if scores.max() <= best:
                return
            best = scores.max()


@fmscreen.hookimpl
def fmscreen_samplers(register: fmscreen.Register) -> None:
    register("lucky", Lucky)


class Costly(fmscreen.Scorer):
    """Accuracy, with each row of the positive class worth `cost` of the others."""

    def __init__(self, cost: float = 2.0) -> None:
        fmscreen.require(cost > 0, "cost", cost, "above 0")
        self.cost = cost

    def weights(self, task: fmscreen.Task) -> fmscreen.Floats:
        return task.weights * np.where(task.positive, self.cost, 1.0)


@fmscreen.hookimpl
def fmscreen_scorers(register: fmscreen.Register) -> None:
    register("costly", Costly)
