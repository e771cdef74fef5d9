"""Python imports this as it starts. It loads the observer, and then the sitecustomize that it hides."""

import os
import sys

__import__("harness_observer").install()

sys.path.remove(os.path.dirname(__file__))
_this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError:
    pass
finally:
    sys.modules.setdefault(__name__, _this)
