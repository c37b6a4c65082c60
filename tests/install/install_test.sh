#!/usr/bin/env bash
# install_test.sh program|library CMAKE BUILD [CMAKE FLAG...]: installs BUILD, moves the result, and uses it there.
set -euo pipefail

part=$1 cmake=$2 build=$3
shift 3
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
prefix="$scratch/moved prefix"

# expect PATTERN COMMAND...: the command must succeed and print a line that matches.
expect() {
    local output
    output=$("${@:2}") && grep -Eq -- "$1" <<<"$output" && return
    printf 'FAILED: %s\nExpected: %s\nPrinted:\n%s\n' "${*:2}" "$1" "$output" >&2
    exit 1
}

# What bash offers for the last of the words.
completions() {
    local COMP_WORDS=(graphstep "$@") COMP_CWORD=$# COMPREPLY=()
    _graphstep graphstep "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    echo "${COMPREPLY[*]}"
}

# The processor level of the kernels that a program loads, or nothing for the plain ones.
kernel_build() {
    ldd "$(realpath "$1")" | sed -n 's|.*glibc-hwcaps/\([^/]*\)/libgraphstep_kernels.*|\1|p'
}

test_program() {
    export PATH=$prefix/bin:$PATH HOME=$scratch
    unset "${!XDG_@}"
    local model=$prefix/share/graphstep/examples/convnet.graph.json
    expect 'moved prefix.*libgraphstep_kernels' ldd "$(realpath "$prefix/bin/graphstep")"
    diff <(kernel_build "$build/bin/graphstep") <(kernel_build "$prefix/bin/graphstep")
    expect 'Conv' graphstep info "$model"
    expect '"outcome": ?"equal"' graphstep layout "$model" --to NHWC --verify -o nhwc.onnx --json
    expect 'float32' graphstep run nhwc.onnx
    graphstep render nhwc.onnx -o graph.svg
    expect 'Conv' cat graph.svg
    graphstep "$model" --screenshot window.png
    [[ -s window.png ]]
    expect '^-?[0-9]+ -?[0-9]+' "$(dirname "$(realpath "$prefix/bin/graphstep")")/graphstep-place" <<<'1 0 10 0 0'

    source "$prefix/share/bash-completion/completions/graphstep"
    expect '^layout$' completions lay
    expect '^nhwc.onnx$' completions nh
    expect '^--verify$' completions layout nhwc.onnx --ver
    expect '^--version$' completions --ver
    expect '^infer-shape correct-layout$' completions trace nhwc.onnx --pass ''
    expect '^run$' completions nhwc.onnx --pass r
    expect 'stop\\-on\\-nan' gzip -dc "$prefix/share/man/man1/graphstep.1.gz"
}

test_library() {
    "$cmake" -S "$here/consumer" -B consumer -DCMAKE_PREFIX_PATH="$prefix" "$@"
    "$cmake" --build consumer
    expect '^batch×1 holds 42$' consumer/consumer
}

# By component, since a whole installation would overwrite the build's record of a real one.
for component in program "$part"; do "$cmake" --install "$build" --prefix first --component "$component" >/dev/null; done
mv first "$prefix"
"test_$part" "$@"
