"""Maps and models as another framework's own files."""

from fmscreen.exporting.files import export_bytes, export_file
from fmscreen.exporting.scripts import Classifier

__all__ = ["Classifier", "export_bytes", "export_file"]
