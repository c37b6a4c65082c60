#!/usr/bin/env bash
# Builds the self-contained wheel. conda-forge's compiler and libraries need only glibc 2.17; Debian's would need 2.36.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

command -v micromamba >/dev/null || { echo "The wheel is built with conda-forge's tools, so install micromamba first." >&2; exit 2; }
work=$PWD/build/wheel
if [[ ! -x $work/env/bin/auditwheel ]]; then
    CONDA_OVERRIDE_GLIBC=2.17 micromamba create --yes --quiet --prefix "$work/env" --channel conda-forge \
        python=3.12 pip wheel scikit-build-core auditwheel=6.6 patchelf \
        gxx_linux-64=14 sysroot_linux-64=2.17 cmake ninja pkg-config \
        qt6-main=6.10 libgl-devel libegl-devel graphviz eigen tbb-devel fmt cli11 nlohmann_json libzip zlib \
        libboost-devel flatbuffers
fi
# conda-forge has no protozero, which is only headers.
ln -sfn /usr/include/protozero "$work/env/include/protozero"

rm -rf "$work/plain"
# The environment's own flags would replace those that the project is measured with.
micromamba run --prefix "$work/env" env CXXFLAGS= CPPFLAGS= CMAKE_BUILD_PARALLEL_LEVEL="$(nproc)" \
    pip wheel . --verbose --no-build-isolation --no-deps --wheel-dir "$work/plain" --config-settings build-dir="$work/build"
micromamba run --prefix "$work/env" python packaging/bundle.py "$work"/plain/*.whl build/packages
