"""Sets the estimates of `breakeven advise` for ONNX models against their times in real runtimes.

    compare_models.py export FOLDER           needs PyTorch, torchvision and onnxscript
    compare_models.py measure FOLDER          also ONNX Runtime and a CUDA GPU; writes times.json
    compare_models.py compare FOLDER PROFILE  needs only times.json and the .onnx files

PROFILE is a `breakeven run` of the machine that measured.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
from pathlib import Path

# Each estimated path, and the real time that it stands for.
REAL_TIMES = {
    "cpu_runtime": "one_thread_us",
    "cpu_runtime_threads": "best_threads_us",
    "gpu_submission": "cuda_graph_us",
    "gpu_operators": "pytorch_us",
}


def verdict_fault(verdict: str, real: dict[str, float]) -> str:
    """How a verdict fails its user, or nothing."""
    gains = [real["best_threads_us"] / real[gpu] for gpu in ("cuda_graph_us", "pytorch_us")]
    loss = {"cpu": max(gains), "offload": 1 / min(gains)}.get(verdict, 1)
    if loss > 1.25:
        return f"loses {loss:.2f}x"
    clear = "offload" if min(gains) >= 2 else "cpu" if max(gains) <= 1 / 1.5 else verdict
    return "" if clear == verdict else f"should be {clear}"


def compare(folder: Path, rows: dict[str, dict[str, float]], profile: str, program: str) -> None:
    factors: dict[str, list[float]] = {path: [] for path in REAL_TIMES}
    inside = dict.fromkeys(REAL_TIMES, 0)
    print("| model, estimated / real µs |", " | ".join(REAL_TIMES), "| verdict |")
    print("| --- " * (len(REAL_TIMES) + 2) + "|")
    for name, real in rows.items():
        command = [program, "advise", "--json", "--profile", profile, "--workload"]
        said = json.loads(subprocess.check_output([*command, str(folder / f"{name}.onnx")]))
        times = {time["path"]: time for time in said["network"]["paths"]}
        cells = []
        for path, column in REAL_TIMES.items():
            time = times[path]
            factors[path].append(math.exp(abs(math.log(time["time_us"] / real[column]))))
            inside[path] += time["low_us"] <= real[column] <= time["high_us"]
            cells.append(f"{time['time_us']:.0f} / {real[column]:.0f}")
        verdict = f"{said['verdict']} {verdict_fault(said['verdict'], real)}".strip()
        print(f"| {name} |", " | ".join(cells), f"| {verdict} |")
    for title, measure in (("median factor", statistics.median), ("worst factor", max)):
        print(f"| {title} |", " | ".join(f"{measure(f):.2f}" for f in factors.values()), "| |")
    counts = (f"{count} of {len(rows)}" for count in inside.values())
    print("| inside the interval |", " | ".join(counts), "| |\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=["export", "measure", "compare"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("profile", nargs="?")
    parser.add_argument("--program", default="build/bin/breakeven")
    parser.add_argument("--models", nargs="+", help="only these")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="exports at a time")
    args = parser.parse_args()
    if args.step == "compare":
        if not args.profile:
            parser.error("compare needs a PROFILE")
        times = json.loads((args.folder / "times.json").read_text())
        for title, tuned in (("Tuned on", True), ("Held out", False)):
            rows = {n: row for n, row in times.items() if row["tuned_on"] == tuned}
            if rows := {n: row for n, row in rows.items() if n in (args.models or rows)}:
                print(f"{title}:\n")
                compare(args.folder, rows, args.profile, args.program)
        return
    from models import networks, runtimes  # PyTorch takes seconds to load.

    names = args.models or [*networks.TUNED_ON, *networks.HELD_OUT]
    if args.step == "export":
        runtimes.export_all(args.folder, names, args.jobs)
    else:
        runtimes.measure_all(args.folder, names)


if __name__ == "__main__":
    main()
