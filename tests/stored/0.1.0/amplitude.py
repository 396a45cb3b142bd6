from fmscreen.data import Preprocessor
import fmscreen

feature_map = fmscreen.feature_map('amplitude').export('pennylane', 5)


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
           'low': [-1.448137570148352, -1.3782527536660836, -0.7071067811865475,
                   -0.8164965809277261, -0.603022689155527],
           'span': [2.7769833570011953, 2.932194439110076, 2.121320343559643, 2.041241452319315,
                    2.2613350843332265]},
 'explained': None,
 'left_out': 0,
 'nonzero': True}
).transform
