import os
import subprocess
import sys

import pytest


@pytest.fixture
def script(tmp_path):
    """Runs Python text in a process of its own, with more environment variables."""

    def run(text, **environment):
        (tmp_path / "script.py").write_text(text)
        return subprocess.run(
            [sys.executable, "script.py"],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run
