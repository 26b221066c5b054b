"""SCons runs this first."""

import sys

# `sudo scons install` would leave files of root's in the source.
sys.dont_write_bytecode = True
