# Every vector kernel. One module for each instruction set includes this file.

include "vectors.pxi"
include "gates.pxi"
include "simulate.pxi"
include "expectations.pxi"
include "keys.pxi"
include "transform.pxi"
include "sort.pxi"
include "sides.pxi"
include "bounds.pxi"
include "histograms.pxi"
include "scanner.pxi"
