from .tables import frame as frame
from .tables import rows as rows
