"""Imported before all else by the workflow's own processes, which are short-lived.

By default the garbage collector walks through all that was imported, hundreds of times while the
libraries load and once more at the exit. That is a fifth of a small job.
"""

import atexit
import gc

gc.set_threshold(200_000)
atexit.register(gc.freeze)
