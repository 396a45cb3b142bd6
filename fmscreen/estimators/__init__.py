"""scikit-learn estimators that screen or design maps inside `fit`."""

from fmscreen.estimators.classifier import ScreenedSVC
from fmscreen.estimators.designed import DesignedSVC
from fmscreen.estimators.pauli import PauliClassifier
from fmscreen.estimators.transformer import FeatureMapScreen

__all__ = ["DesignedSVC", "FeatureMapScreen", "PauliClassifier", "ScreenedSVC"]
