"""report.html in a real browser, worked by the keyboard alone."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from browser import DOWN, END, ENTER, HOME, RIGHT, TAB, Browser
from commands import frozen_run

HOSTILE = "</script><img src=x onerror=alert(1)>"
UNITS_US = {"ns": 1e-3, "µs": 1, "ms": 1e3, "s": 1e6}
VERDICTS = {
    "cpu": "^stay on the CPU",
    "offload": "^offload",
    "too_close": "^(too close to call|uncertain)",
    "depends": "^it depends",
    "no_gpu": "^cannot tell",
}


def times_us(text):
    found = re.findall(r"([\d.]+) (ns|µs|ms|s)\b", text)
    return [float(number) * UNITS_US[unit] for number, unit in found]


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if shutil.which("chromedriver") is None:
            print("Skipped: there is no chromedriver.")
            raise unittest.SkipTest
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.page = self.folder / "report.html"
        self.browser.requests()

    def tearDown(self):
        self.assertEqual(self.browser.console(), [])
        self.assertEqual({*self.browser.requests()}, {self.page.as_uri()})

    def shell(self, line, *words, plots=False):
        environment = os.environ | {"BREAKEVEN_PYTHON": sys.executable if plots else "false"}
        command = ["sh", "-c", line + ' "$@"', "sh", *words]
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, f"{line}: {done.stderr}")
        return done.stdout

    def expect_view(self, verdict, paths):
        self.assertRegex(self.browser.texts("#verdict")[0], VERDICTS[verdict])
        for text, path in zip(self.browser.texts(".time"), paths, strict=True):
            self.assertIn(path["path"], text)
            for shown, field in zip(times_us(text), ("time_us", "low_us", "high_us"), strict=True):
                self.assertAlmostEqual(shown / path[field], 1, delta=0.005, msg=text)
        # Each side's large dot is on the mark, and the slower side's is the higher one.
        mark, dots = self.browser.value(
            "[mark.x1.baseVal.value, [...document.querySelectorAll('circle[r=\"6\"]')]"
            ".map((dot) => [dot.cx.baseVal.value, dot.cy.baseVal.value])]"
        )
        self.assertEqual([x for x, _ in dots], [mark] * len(paths))
        if len(paths) > 1:
            self.assertEqual(dots[0][1] < dots[1][1], paths[0]["time_us"] > paths[1]["time_us"])
        return mark

    def expect_advice(self, ending):
        """The view has the figures that its own command gives. Returns where the mark is."""
        [command] = self.browser.texts("#command")
        self.assertTrue(command.endswith(ending), command)
        answer = json.loads(self.shell(command, "--json"))
        if "network" not in answer:
            paths = {path["path"]: path for path in reversed(answer["paths"])}
            return self.expect_view(
                answer["verdict"], [paths[answer[side]] for side in ("best_cpu", "best_offload")]
            )
        totals = answer["totals"]
        periods = 1e6 / (answer["network"]["period_us"] or 1e6)
        paths = answer["network"]["paths"]
        sides = [
            min(paths, key=lambda path: abs(periods * path["time_us"] - totals[side]["time_us"]))
            for side in ("cpu", "offloaded")
        ]
        sides += [path for path in paths if path["path"] == "gpu_operators"]
        return self.expect_view(answer["verdict"], sides)

    def expect_only_text(self):
        self.assertEqual(self.browser.value("document.querySelector('[onerror]')"), None)
        self.assertEqual(self.browser.value("document.scripts.length"), 2)

    def test_each_control_gives_the_figures_of_advise(self):
        shutil.copy(frozen_run(self.folder) / "results.json", self.folder)
        self.shell("breakeven fit results.json && breakeven report .", plots=True)
        self.assertLess(self.page.stat().st_size, 3e6)
        browser = self.browser
        browser.open(self.page)
        first = self.expect_advice("--profile profile.json --workload lpcnet --streams 1")
        browser.press(TAB + DOWN)
        self.expect_advice("--workload fargan --streams 1")
        browser.press(TAB + END)
        weights = browser.value("document.activeElement.selectedOptions[0].text")
        self.expect_advice(f"--workload fargan --dtype {weights} --streams 1")
        browser.press(TAB + 2 * DOWN)
        self.expect_advice(f"--dtype {weights} --cores 2 --streams 1")
        browser.press(TAB + 8 * RIGHT)
        self.assertGreater(self.expect_advice("--cores 2 --streams 256"), first)
        self.assertEqual(browser.value("document.activeElement.ariaValueText"), "256")

        browser.value("document.querySelector('select').focus()")
        browser.press(END)
        self.expect_advice(f"--dtype {weights} --cores 2 --batch 1 --rows 512 --cols 512")
        browser.press(TAB + HOME + TAB + HOME + TAB + 4 * RIGHT)
        middle = self.expect_advice("--dtype float32 --batch 16 --rows 512 --cols 512")
        browser.press(TAB + END)
        self.assertGreater(self.expect_advice("--batch 16 --rows 8192 --cols 8192"), middle)

        # The user's work is open, and the machine's details are folded.
        self.assertIn("conv1", browser.texts("td"))
        self.assertEqual(len(browser.texts("img")), 2)
        self.assertTrue(browser.value("[...document.images].every((each) => each.naturalWidth)"))
        browser.value("document.querySelector('summary').focus()")
        browser.press(ENTER)
        self.assertEqual(len(browser.texts("img")), 3)
        browser.devtools("Emulation.setEmulatedMedia", media="print")
        self.assertEqual(len(browser.texts("img")), 7)
        browser.devtools("Emulation.setEmulatedMedia", media="")

        browser.open(self.page, width=360)
        self.assertLessEqual(browser.value("document.documentElement.scrollWidth"), 360)
        browser.open(self.page, scripts=False)
        self.assertEqual(browser.texts("strong")[0], "LPCNet, 1 stream: stay on the CPU.")
        self.assertEqual(browser.texts("#explorer"), [])
        self.assertEqual(len(browser.texts("img")), 2)

    def test_names_stay_text_and_commands_keep_the_question(self):
        results = json.loads((frozen_run(self.folder) / "results.json").read_text())
        results["context"]["device"] = HOSTILE
        (self.folder / "results.json").write_text(json.dumps(results))
        file = "<img src=x onerror=alert(1)> it's $(exit 3).csv"
        (self.folder / file).write_text(f"name,rows,cols\n{HOSTILE},512,256\n<!--<script>,64,512\n")
        question = "--streams 3 --cores 3 --reuse 1000 --working-set 64M --period 5ms --no-resident"
        self.shell(f"breakeven report . {question} --workload", self.folder / file)
        self.assertNotIn(str(self.folder), self.page.read_text())
        self.browser.open(self.page)
        self.expect_only_text()
        self.assertIn(HOSTILE, self.browser.texts("h1")[0])
        self.assertIn(HOSTILE[:29] + "…", self.browser.texts("td"))
        self.expect_advice("--period=5000us --cores 3 --streams 3")
        [answer] = self.browser.texts("h1 + p")
        for time in self.browser.texts(".time b"):
            self.assertIn(time, answer)

    def test_a_model_that_only_the_results_name_has_both_gpu_times(self):
        results = json.loads((frozen_run(self.folder) / "results.json").read_text())
        record = {"name": HOSTILE, "names": ["a", "b"], "assumed": [HOSTILE], "left_out": []}
        record |= {"steps": "512x512#64>2048 512x1#64<2048=softmax", "is_lpcnet": False}
        results["context"]["run_workload"] = json.dumps(record)
        (self.folder / "results.json").write_text(json.dumps(results))
        self.shell("breakeven report .")
        self.browser.open(self.page)
        self.expect_only_text()
        self.assertIn("Assumed: " + HOSTILE, self.browser.texts("#notes li"))
        self.assertEqual(len(self.browser.texts(".time")), 3)
        self.expect_advice("--workload results.json --streams 1")

    def test_two_versions_have_a_control_for_the_size(self):
        sizes = [4**power for power in range(1, 8)]
        rows = [f"a/{n},1,{n / 100},1,us\nb/{n},1,{20 + n / 1000},1,us\n" for n in sizes]
        file = self.folder / "<img src=x onerror=alert(1)>.csv"
        file.write_text("name,iterations,real_time,cpu_time,time_unit\n" + "".join(rows))
        answer = json.loads(self.shell("breakeven crossover --cpu a --gpu b --json -o .", file))
        self.browser.open(self.page)
        self.expect_only_text()
        self.assertIn(file.stem, self.browser.texts("h2")[0])
        printed = self.shell(*self.browser.texts("#command"))
        self.browser.press(TAB + HOME)
        marks = []
        for size in answer["sizes"]:
            paths = sorted(size["paths"], key=lambda path: not path["path"].startswith("cpu"))
            marks.append(self.expect_view("offload" if size["n"] > 2222 else "cpu", paths))
            self.assertRegex(printed, " +".join([f"{size['n']:,}", *self.browser.texts(".time b")]))
            self.browser.press(RIGHT)
        self.assertEqual(marks, sorted({*marks}))
        self.assertEqual(len(marks), len(sizes))
