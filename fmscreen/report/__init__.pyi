from .document import page as page
from .plots import plot_axis_scores as plot_axis_scores
from .plots import plot_classes as plot_classes
from .plots import plot_costs as plot_costs
from .plots import plot_ranking as plot_ranking
from .tables import frame as frame
from .tables import rows as rows
from .tables import table_html as table_html
