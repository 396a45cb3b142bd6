"""scikit-learn estimators that screen inside `fit`."""

from fmscreen.estimators.classifier import ScreenedSVC
from fmscreen.estimators.transformer import FeatureMapScreen

__all__ = ["FeatureMapScreen", "ScreenedSVC"]
