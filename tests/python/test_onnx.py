"""time-model in the real ONNX Runtime, which has no GPU provider here."""

import json

import breakeven
import numpy as np
import onnx
from commands import CommandTest, frozen_run
from onnx import TensorProto, helper, numpy_helper

FLOAT, INT = TensorProto.FLOAT, TensorProto.INT64


class TimeModel(CommandTest):
    def save(self, nodes, inputs, weights, **how):
        graph = helper.make_graph(
            [helper.make_node(kind, reads.split(), [writes]) for kind, reads, writes in nodes],
            "test",
            [helper.make_tensor_value_info(name, *form) for name, form in inputs.items()],
            [helper.make_tensor_value_info("y", FLOAT, None)],
            [numpy_helper.from_array(np.ones(shape, "f"), name) for name, shape in weights.items()],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        onnx.save(model, self.folder / "model.onnx", **how)

    def save_product(self, shape, **how):
        self.save([("MatMul", "x w", "y")], {"x": (FLOAT, shape)}, {"w": (32, 32)}, **how)

    def save_text_model(self, words=100):
        """It has positions for four tokens."""
        nodes = [("Gather", "w ids", "a"), ("Gather", "p position_ids", "b"), ("Add", "a b", "y")]
        inputs = dict.fromkeys(["ids", "position_ids"], (INT, ["batch_size", "tokens"]))
        self.save(nodes, inputs, {"w": (words, 8), "p": (4, 8)})

    def time_model(self, *flags, **environment):
        self.ask("time-model", "model.onnx", *flags, **environment)

    def test_sweeps_the_sequence_up_to_the_models_limit(self):
        self.save_text_model()
        self.time_model()
        self.expect_sizes(1, 2, 4)
        self.assertEqual((self.answer["verdict"], self.answer["size_name"]), ("no_gpu", "tokens"))
        self.assertIn("batch_size is 1", str(self.answer["assumed"]))
        self.assertIn("Sizes from 8", str(self.answer["left_out"]))
        self.assertIn("onnxruntime-ep-webgpu", self.answer["next_step"])
        (path,) = self.answer["sizes"][0]["paths"]
        self.assertEqual(path["path"], "cpu_onnxruntime")
        self.assertGreater(path["first_call_us"], 0)

    def test_takes_sizes_and_data(self):
        self.save_text_model(words=2)
        flags = ["--over", "batch_size", "--dim", "tokens=3", "--sizes", "5,9", "--cores", "1"]
        self.time_model(*flags)
        self.expect_message(1, "out of data bounds")
        (self.folder / "ids.txt").write_text("\ufeff0, 1,\r\n1\r\n")
        np.save(self.folder / "ids.npy", [0, 1])
        np.array([0, 1], "int64").tofile(self.folder / "IDS.BIN")
        for file in ("ids.txt", "ids.npy", "IDS.BIN"):
            self.time_model(*flags, "--data", f"ids={file}")
            self.expect_sizes(5, 9)
        self.assertEqual(self.answer["sizes"][1]["paths"][0]["threads"], 1)

    def test_gives_a_fixed_model_one_size(self):
        self.save_product([1, 32])
        answer = breakeven.time_model(self.folder / "model.onnx", quick=True)
        self.assertEqual((answer.verdict, answer.break_even), ("no_gpu", None))
        self.assertEqual(len(answer.json["sizes"]), 1)
        self.assertIn("cannot tell", str(answer))

    def test_sets_the_estimate_of_this_machines_profile_beside_the_cpus_time(self):
        self.save_product([1, 32])
        self.time_model()
        self.assertRegex(self.answer["text"], "No estimate from .* no run of this machine")
        here = json.loads((self.folder / "out/results.json").read_text())["context"]["cpu"]
        stored = json.loads((frozen_run(self.folder) / "profile.json").read_text())
        for name in ("sse2", "avx2", "avx512", "neon"):  # One of them is this machine's.
            stored["machine"].update(cpu=here, instruction_set=name)
            (self.folder / "results" / name).mkdir(parents=True)
            (self.folder / "results" / name / "profile.json").write_text(json.dumps(stored))
        self.time_model()
        self.assertEqual(self.answer["verdict"], "no_gpu")
        self.assertRegex(self.answer["text"], r"(?s)a\scall\stakes.*Estimated from.* µs.*GPU")

    def test_takes_no_provider_that_did_not_load_for_a_gpu(self):
        self.save_product(["N", 32])
        (self.folder / "onnxruntime_ep_broken.py").write_text(
            "def get_library_path(): return 'no.so'"
        )
        self.time_model("--sizes", "2", PYTHONPATH=str(self.folder))
        self.expect_sizes(2)
        self.assertEqual(self.answer["verdict"], "no_gpu")
        self.assertIn("onnxruntime_ep_broken did not load", str(self.answer["left_out"]))

    def test_refuses_what_it_cannot_run(self):
        self.save_product(["N", "height", "width", 32])
        (self.folder / "half.txt").write_text("0.5")
        (self.folder / "word.txt").write_text("0\none")
        for flags, message in {
            (): r"--dim NAME=N: height \(of x\), width \(of x\)",
            ("--dim", "depth=2"): "no open size 'depth'; it has N, height, width",
            ("--dim", "height=tall"): "whole number",
            ("--dim", "height=2", "--provider", "cuda"): "--provider cuda: .* has cpu",
            ("--dim", "height=2", "--data", "z=half.txt"): "inputs are x",
            ("--data", "x=word.txt"): "--data x=word.txt: line 2: 'one'",
        }.items():
            self.time_model(*flags)
            self.expect_message(2, message)
        self.save_product([1, 32], save_as_external_data=True, location="weights.bin")
        (self.folder / "weights.bin").unlink()
        self.time_model()
        self.expect_message(2, "weights.bin")
        (self.folder / "onnxruntime.py").write_text("raise ImportError('none here')")
        self.time_model(PYTHONPATH=str(self.folder))
        self.expect_message(2, "has no ONNX Runtime.*pip install onnxruntime")
