"""Running breakeven as a user would, in a folder of its own."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def frozen_run(folder):
    """Unpacks a GPU's whole run, which never changes, and gives its folder."""
    with tarfile.open(Path(__file__).parents[1] / "model/format_3/whole_run.tar.xz") as archive:
        for name in ("results.json", "profile.json"):
            (folder / "frozen").mkdir(exist_ok=True)
            (folder / "frozen" / name).write_bytes(archive.extractfile(f"h200_3/{name}").read())
    return folder / "frozen"


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        (self.folder / "tmp").mkdir()

    def ask(self, *words, **environment):
        """Without a Python for the plot there is none, which saves a second."""
        command = ["breakeven", *map(str, words), "--json", "--quick", "-o", "out"]
        if "--python" not in words:
            command += ["--python", sys.executable]
        environment |= {"BREAKEVEN_PYTHON": "false", "TMPDIR": str(self.folder / "tmp")}
        self.outcome = subprocess.run(
            command, cwd=self.folder, env=os.environ | environment, capture_output=True, text=True
        )
        self.assertEqual([*(self.folder / "tmp").glob("breakeven*")], [])
        self.answer = json.loads(self.outcome.stdout or "null")

    def expect_sizes(self, *sizes, status=0):
        self.assertEqual(self.outcome.returncode, status, self.outcome.stderr)
        self.assertEqual([size["n"] for size in self.answer["sizes"]], [*sizes])

    def expect_message(self, status, pattern):
        self.assertEqual(self.outcome.returncode, status, self.outcome.stderr)
        self.assertEqual(self.outcome.stderr.count("breakeven: "), 1, self.outcome.stderr)
        self.assertNotIn("Traceback", self.outcome.stderr)
        self.assertRegex(self.outcome.stderr, pattern)
