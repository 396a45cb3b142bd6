"""scikit-learn estimators that screen inside `fit`."""

from fmscreen.estimators.classifier import ScreenedSVC
from fmscreen.estimators.pauli import PauliClassifier
from fmscreen.estimators.transformer import FeatureMapScreen

__all__ = ["FeatureMapScreen", "PauliClassifier", "ScreenedSVC"]
