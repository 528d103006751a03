import os
import shutil

import pytest


def required_program(names, advice):
    """The path of the first that is installed. With none, the test is skipped, or fails in CI."""
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        reason = f"This test needs {' or '.join(names)}. {advice}"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return program
