from fmscreen.data import Preprocessor
import fmscreen

feature_map = fmscreen.feature_map('zz:reps=1,scale=0.25').export('cirq', 3)


# preprocess(table) turns rows of the original columns into the rows that feature_map takes.
preprocess = Preprocessor.from_dict(
{'encoders': [{'name': 'a', 'fill': 0.0681, 'levels': None},
              {'name': 'b', 'fill': -0.0704, 'levels': None},
              {'name': 'kind', 'fill': 'v', 'levels': ['u', 'v', 'w']}],
 'steps': {'unit': [0.5, 1.0, 1.0, 1.0, 1.0],
           'mean': [0.08752444444444496, -0.05843333333333345, 0.3333333333333333, 0.4,
                    0.26666666666666666],
           'weight': [0.6949755635920705, 1.4681526332415762, 2.1213203435596424, 2.041241452319315,
                      2.2613350843332265],
           'components': [[0.20147957438347514, 0.2849423509420314, -0.6561375647697248,
                           0.6678783090616166, -0.04044623751269466],
                          [0.3913956009937022, -0.05745082916769417, -0.3331445699676687,
                           -0.37423641829814724, 0.7697211731992017],
                          [0.4722944506820196, 0.7926290260769799, 0.3132427305580036,
                           -0.18098676686047205, -0.13341649391730953]],
           'low': [-2.00783055478159, -1.319682038216867, -2.1258353592062362],
           'span': [3.860857990808107, 3.7002067341648077, 4.000026591159805]},
 'explained': 0.8365958335199017,
 'left_out': 0,
 'nonzero': False}
).transform
