"""time-python, and the package."""

import os
import tempfile
import time
from pathlib import Path

import breakeven
import numpy as np
from breakeven._functions import Functions
from breakeven._results import difference, outputs_of
from breakeven._server import Server
from commands import CommandTest, frozen_run

WORK = """
import os, signal, subprocess, time
import numpy as np
print('{"not": "ours"')
def make(n): return np.arange(n, dtype="float32"), n
def cpu(x, n): return 2 * x
def gpu(x, n):
    if n == 4: %s
    return x + x
"""


class Launched:
    """A result that is ready 3 ms after its call, on a device."""

    def __init__(self, values):
        self.values, self.ready = values, time.perf_counter() + 0.003

    def wait(self):
        time.sleep(max(0, self.ready - time.perf_counter()))
        return self.values


LIKE_TORCH = type("Tensor", (Launched,), {"cpu": Launched.wait})
LIKE_CUPY = type("ndarray", (Launched,), {"get": Launched.wait, "device": 0})
LIKE_JAX = type("Array", (Launched,), {"block_until_ready": Launched.wait})


def ask_server(server, step, path="gpu_python", n=8):
    return server.answer({"do": step, "path": path, "n": n, "seconds": 1e-3, "memory_bytes": 2**32})


class TimePython(CommandTest):
    def time_work(self, at_four="pass", **environment):
        (self.folder / "my $(work).py").write_text(WORK % at_four)
        self.ask("time-python", "my $(work).py", "--sizes", "1,2,4", **environment)

    def test_times_both_sides_whatever_they_print(self):
        self.time_work()
        self.expect_sizes(1, 2, 4)
        self.assertEqual(self.answer["kernel"], "my $(work)")
        paths = self.answer["sizes"][0]["paths"]
        self.assertEqual({path["path"] for path in paths}, {"cpu_python", "gpu_python"})
        self.assertTrue(all(path["first_call_us"] > 0 for path in paths))
        self.assertIn('{"not": "ours"', self.outcome.stderr)

    def test_tells_a_fault_once_and_keeps_the_finished_sizes(self):
        child = "open('pid', 'w').write(str(subprocess.Popen(['sleep', '600']).pid)); "
        for fault, message in {
            "raise KeyError('gone')": r"KeyError: 'gone' \(my \$\(work\).py, line 8\)",
            "return 3 * x": r"the result is 3.0 at \[1\], and the CPU's is 2.0",
            child + "os.kill(os.getpid(), signal.SIGSEGV)": "n:4.* crashed",
            child + "time.sleep(600)": "n:4.* hung",
            child + "os.kill(os.getppid(), signal.SIGINT); time.sleep(600)": "interrupted",
        }.items():
            with self.subTest(fault):
                self.time_work(fault, BREAKEVEN_HANG_SECONDS="5")
                self.expect_message(1, message)
                self.expect_sizes(1, 2, status=1)
                if fault.startswith(child):
                    command = Path(f"/proc/{(self.folder / 'pid').read_text()}/cmdline")
                    self.assertFalse(command.exists() and command.read_text())

    def test_refuses_what_it_cannot_start(self):
        (self.folder / "half.py").write_text("def make(n): pass\ndef cpu(): pass")
        (self.folder / "needy.py").write_text("\nimport no_such_runtime")
        for words, message in {
            ("half.py",): "has no function gpu",
            ("needy.py",): r"No module named 'no_such_runtime' \(needy.py, line 2\)",
            ("none.py",): "No such file",
            ("half.py", "--python", "no-such-python"): "cannot run no-such-python",
        }.items():
            self.ask("time-python", *words)
            self.expect_message(2, message)


class Checks(CommandTest):
    def test_waits_for_a_result_that_is_still_on_a_device(self):
        for kind in (LIKE_TORCH, LIKE_CUPY, LIKE_JAX):
            for wrap in (lambda y: y, lambda y: {"a": [y]}):
                work = Functions(wrap, lambda x: wrap(kind(x)), np.ones)
                self.assertGreaterEqual(ask_server(Server(work, None), "repeat")["real_us"], 3000)

    def test_starts_every_call_from_the_same_values(self):
        def add(step):
            def in_place(x):
                self.assertEqual(x[0], 1)
                x += step

            return in_place

        self.assertIn(
            "calls", ask_server(Server(Functions(add(1), add(1), np.ones), None), "repeat")
        )
        self.assertIn(
            "error", ask_server(Server(Functions(add(1), add(0), np.ones), None), "repeat")
        )

    def test_checks_only_rank_and_finiteness_of_noise(self):
        def noise(x):
            return np.random.random(np.random.randint(50, 99))

        work = Functions(noise, noise, np.ones)
        self.assertIn("calls", ask_server(Server(work, None), "repeat"))
        self.assertIn("rank and finiteness", work.context["note:left_out:check"])
        for wrong in (lambda x: x * np.nan, lambda x: x[None]):
            self.assertIn(
                "error", ask_server(Server(Functions(noise, wrong, np.ones), None), "repeat")
            )

    def test_suits_the_tolerance_to_the_arithmetic(self):
        def differs(right, given):
            return bool(difference(outputs_of(right), outputs_of(given), None, 0))

        x = np.random.default_rng(0).standard_normal(1000)
        self.assertFalse(differs(x, x.astype("float16")))
        self.assertTrue(differs(x, x.astype("float16").astype("float64")))
        self.assertTrue(differs(np.r_[1e30, x], np.r_[1e30, 0 * x]))
        self.assertTrue(differs([10**9], [10**9 + 1]))
        self.assertTrue(differs(x, None))

    def test_stops_before_memory_does(self):
        server = Server(Functions(len, len, lambda n: np.broadcast_to(0.0, n)), None)
        self.assertIn("call_seconds", ask_server(server, "prepare", "cpu_python", 2**25))
        self.assertIn("memory", ask_server(server, "prepare", "cpu_python", 2**26)["refused"])


class Package(CommandTest):
    def test_compares_callables_of_this_process(self):
        def gpu(seconds):
            self.assertEqual(os.getpid(), process)
            time.sleep(0.015)

        process = os.getpid()
        answer = breakeven.compare(time.sleep, gpu, lambda n: n / 1000, [1, 100], quick=True)
        self.assertEqual(answer.verdict, "depends")
        self.assertTrue(1 < answer.break_even <= 100)
        self.assertIn("it depends on n", str(answer))
        self.assertTrue(answer.plot.startswith(b"\x89PNG"))
        self.assertIn("<img", answer._repr_html_())

    def test_raises_with_the_finished_sizes(self):
        with self.assertRaisesRegex(breakeven.Error, "ZeroDivisionError") as raised:
            breakeven.compare(abs, lambda n: n + 0 // (n - 2), int, [1, 2], name="<b>", quick=True)
        self.assertEqual(len(raised.exception.answer.json["sizes"]), 1)
        self.assertNotIn("<b>", raised.exception.answer._repr_html_())

    def test_advises(self):
        profile = frozen_run(Path(self.enterContext(tempfile.TemporaryDirectory())))
        answer = breakeven.advise(profile, rows=16, cols=16, batch=2)
        self.assertEqual(answer.verdict, "cpu")
        self.assertIn("stay on the CPU", str(answer))
        self.assertGreater(breakeven.advise(profile, rows=1152, cols=384).break_even, 1)
        self.assertGreater(breakeven.advise(profile, workload="lpcnet").break_even, 1)
        with self.assertRaisesRegex(breakeven.Error, "--cols"):
            breakeven.advise(profile, rows=16)
