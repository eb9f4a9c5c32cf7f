"""What the releases promised: 412a6c0 (samples in v0_1_0/) and ea13c68 (in ea13c68/).

Never change a sample. Change a test only for a break that CHANGELOG.md lists with its upgrade step.
The tests see volready as users do. A release may add anything and reword any text, so they ask only that
what was there still is. tests/lab/test_released.py has those that need an API server or Helm.
"""

import pytest

pytest.register_assert_rewrite("tests.unit.released.support")
