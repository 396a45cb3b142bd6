# Every vector kernel. One module for each instruction set includes this file.

include "vectors.pxi"
include "gates.pxi"
include "simulate.pxi"
include "expectations.pxi"
include "transform.pxi"
include "keys.pxi"
include "sort.pxi"
include "bounds.pxi"
include "scanner.pxi"
