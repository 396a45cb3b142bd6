"""The catalogue of circuit families, on the built-in simulator."""

import fmscreen
from fmscreen_plugins.catalogue import families
from fmscreen_plugins.catalogue.amplitude import Amplitude
from fmscreen_plugins.catalogue.defaults import DEFAULTS
from fmscreen_plugins.pickling import pickle_by_name

FAMILIES: dict[str, type[fmscreen.CircuitMap]] = {
    "z": families.Z,
    "zz": families.ZZ,
    "pauli": families.Pauli,
    "angle": families.AngleEmbedding,
    "iqp": families.IQP,
    "efficient": families.HardwareEfficient,
    "reupload": families.Reuploading,
    "parity": families.Parity,
    "amplitude": Amplitude,
}
for _name, _family in FAMILIES.items():
    pickle_by_name(_name, _family)


@fmscreen.hookimpl
def fmscreen_feature_maps(register: fmscreen.Register) -> None:
    for name, family in FAMILIES.items():
        register(name, family, [spec for spec in DEFAULTS if spec.partition(":")[0] == name])
