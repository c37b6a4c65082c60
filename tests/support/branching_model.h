#pragma once

namespace graphstep::test {

/// An If with two convolutions in one branch, and in the other a loop. Both branches
/// have a tensor "out".
constexpr char branchingText[] = R"({"graphstep": 1,
  "inputs": {"x": {"dtype": "float32", "shape": ["n", 2, 4, 3]}},
  "weights": {"w": {"dtype": "float32", "shape": [2, 2, 1, 1], "data": [1, 2, 3, 4]},
              "zero": {"dtype": "float32", "shape": [], "data": [0]},
              "three": {"dtype": "int64", "shape": [], "data": [3]}, "go": {"dtype": "bool", "shape": [], "data": [true]}},
  "nodes": [
    {"name": "total", "op": "ReduceSum", "inputs": ["x"], "attrs": {"keepdims": 0}},
    {"name": "positive", "op": "Greater", "inputs": ["total", "zero"]},
    {"name": "choice", "op": "If", "inputs": ["positive"], "outputs": ["y"], "attrs": {
      "then_branch": {"graph": {"captures": ["x", "w"], "outputs": ["out"], "nodes": [
        {"name": "first", "op": "Conv", "inputs": ["x", "w"]},
        {"name": "act", "op": "Relu", "inputs": ["first"]},
        {"name": "out", "op": "Conv", "inputs": ["act", "w"]}]}},
      "else_branch": {"graph": {"captures": ["x", "three", "go"], "outputs": ["out"], "nodes": [
        {"name": "loop", "op": "Loop", "inputs": ["three", "go", "x"], "outputs": ["out"], "attrs": {"body": {"graph": {
          "inputs": {"i": {"dtype": "int64", "shape": []}, "on": {"dtype": "bool", "shape": []}, "state": {"dtype": "float32"}},
          "nodes": [{"name": "doubled", "op": "Add", "inputs": ["state", "state"]}, {"name": "still", "op": "Identity", "inputs": ["on"]}],
          "outputs": ["still", "doubled"]}}}}]}}}}
  ],
  "outputs": ["y"]})";

}  // namespace graphstep::test
