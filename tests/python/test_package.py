"""The Python package, on the programs that GRAPHSTEP names. Tests that need a missing package are skipped."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import graphstep
import numpy as np

EXAMPLES = Path(__file__).resolve().parents[2] / "resources" / "examples"
CONVNET = EXAMPLES / "convnet.graph.json"
IMAGE = np.load(EXAMPLES / "convnet-inputs.npz")["image"]


def needs(*modules):
    return unittest.skipUnless(all(importlib.util.find_spec(name) for name in modules), f"needs {', '.join(modules)}")


class PackageTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="graphstep test é ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def converted(self, name):
        self.assertEqual(graphstep.convert(CONVNET, self.folder / name)["verification"]["outcome"], "equal")
        return self.folder / name

    def test_keywords_are_flags(self):
        self.assertEqual(graphstep.shapes(CONVNET)["tensors"]["scores"]["shape"], ["batch", 10])
        self.assertEqual(graphstep.shapes(str(CONVNET), dim={"batch": 4})["tensors"]["scores"]["shape"], [4, 10])
        self.assertEqual(graphstep.why(CONVNET, "stem/conv", -1)["steps"][0]["axis"], 3)

    def test_a_finding_is_returned_and_a_failure_raised(self):
        self.assertTrue(graphstep.shapes(CONVNET, shape={"image": (1, 3, 96, 96)})["conflicts"])
        with self.assertRaisesRegex(graphstep.Error, "absent.onnx: no such file"):
            graphstep.shapes("absent.onnx")
        with self.assertRaisesRegex(graphstep.Error, "takes image"):
            graphstep.run(CONVNET, (IMAGE, IMAGE))
        with self.assertRaises(TypeError):
            graphstep.shapes(3)

    def test_inputs_are_named_ordered_or_in_a_file(self):
        scores = graphstep.run(CONVNET, {"image": IMAGE})["scores"]
        self.assertAlmostEqual(float(scores.sum()), 1, places=5)
        for inputs in (IMAGE, (IMAGE,), np.asfortranarray(IMAGE), EXAMPLES / "convnet-inputs.npz"):
            np.testing.assert_array_equal(graphstep.run(CONVNET, inputs)["scores"], scores)
        stem = graphstep.run(CONVNET, IMAGE, tensor=["stem/conv", "stem/relu"])
        np.testing.assert_array_equal(stem["stem/relu"], stem["stem/conv"].clip(0))

    def test_simplify_writes_fewer_nodes(self):
        report = graphstep.simplify(EXAMPLES / "exported.graph.json", self.folder / "simple.onnx")
        self.assertLess(graphstep.info(self.folder / "simple.onnx")["nodes"], report["nodes_before"])

    def test_diff_takes_a_model_or_arrays(self):
        worst = graphstep.diff(CONVNET, EXAMPLES / "convnet-int8.graph.json", IMAGE)["layers"][0]
        self.assertEqual(worst["nodes"], ["stem/conv", "stem/relu"])
        saved = graphstep.run(CONVNET, IMAGE, all=True)
        self.assertEqual(graphstep.diff(CONVNET, saved, IMAGE)["verdict"], "agree")
        saved["block/add"] = saved["block/add"] + 1
        self.assertEqual(graphstep.diff(CONVNET, saved, IMAGE)["first_divergence"], "block/add")

    def test_a_picture_is_svg(self):
        self.assertIn("stem/conv", graphstep.picture(CONVNET)._repr_svg_())

    def test_the_window_does_not_block_and_leaves_no_file(self):
        foreign = {"QT_QPA_PLATFORM_PLUGIN_PATH": "/absent", "QT_PLUGIN_PATH": "/absent"}
        scratch = self.folder / "scratch"
        scratch.mkdir()
        with mock.patch.dict(os.environ, foreign), mock.patch.object(tempfile, "tempdir", str(scratch)):
            window = graphstep.show(CONVNET, IMAGE, screenshot=self.folder / "window.png")
        self.assertIsNone(window.poll())
        self.assertEqual(window.wait(120), 0)
        self.assertEqual((self.folder / "window.png").read_bytes()[1:4], b"PNG")
        self.assertEqual(list(scratch.iterdir()), [])

    def test_the_window_needs_a_display(self):
        nothing = dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"), "")
        with mock.patch.dict(os.environ, nothing), self.assertRaisesRegex(graphstep.Error, "no display"):
            graphstep.show(CONVNET)

    def test_the_command_keeps_its_exit_status(self):
        call = [sys.executable, "-m", "graphstep", "shapes", CONVNET, "--shape", "image=1,3,96,96"]
        self.assertEqual(subprocess.run(call, capture_output=True).returncode, 1)

    @needs("onnx")
    def test_a_model_proto(self):
        import onnx

        model = onnx.load(self.converted("net.onnx"))
        self.assertEqual(graphstep.diff(CONVNET, model, IMAGE)["verdict"], "agree")

    @needs("onnx", "IPython")
    def test_a_notebook_draws_a_model_proto(self):
        import onnx
        from IPython.core.interactiveshell import InteractiveShell

        shell = InteractiveShell.instance()
        importlib.reload(graphstep)
        shown, _ = shell.display_formatter.format(onnx.load(self.converted("net.onnx")))
        self.assertIn("stem/conv", shown["image/svg+xml"])

    @needs("torch")
    def test_a_module_and_its_program(self):
        import torch

        module, x = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.GELU()).eval(), torch.randn(4, 3)
        for model, inputs in ((module, x), (module, x.numpy()), (torch.export.export(module, (x,)), (x,))):
            (result,) = graphstep.run(model, inputs).values()
            np.testing.assert_allclose(result, module(x).detach(), atol=1e-5)
        self.assertEqual(graphstep.shapes(module, example_inputs=(x,))["tensors"]["gelu"]["shape"], [4, 2])
        with self.assertRaisesRegex(graphstep.Error, "example_inputs"):
            graphstep.shapes(module)

    def check_capture(self, name):
        model = self.converted(name)
        tensors = graphstep.capture(model, IMAGE, self.folder / "all.npz")
        for saved in (tensors, self.folder / "all.npz"):
            report = graphstep.diff(model, saved)
            self.assertEqual((report["verdict"], report["unmatched_saved"]), ("agree", []))
            self.assertGreaterEqual(len(report["tensors"]), graphstep.info(model)["nodes"])

    @needs("onnxruntime")
    def test_capture_from_onnx_runtime(self):
        self.check_capture("net.onnx")

    @needs("ai_edge_litert")
    def test_capture_from_litert(self):
        self.check_capture("net.tflite")

    def test_capture_names_what_it_lacks(self):
        with self.assertRaisesRegex(graphstep.Error, "only ONNX and TFLite"):
            graphstep.capture(CONVNET, IMAGE)
        with mock.patch.dict(sys.modules, onnxruntime=None), self.assertRaisesRegex(graphstep.Error, "pip install"):
            graphstep.capture(self.converted("net.onnx"), IMAGE)


if __name__ == "__main__":
    unittest.main()
