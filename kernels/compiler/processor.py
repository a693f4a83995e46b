"""What suits the processor that kernels are compiled for. No result depends on it."""

from llvmlite import binding
from numba.core import codegen, config

# These slow their clock for 512-bit arithmetic by more than it gains.
_THROTTLED = ("skylake-avx512", "cascadelake", "cooperlake")

_NAME = config.CPU_NAME or binding.get_host_cpu_name()
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES

HAS_MASKS = "+avx512f" in _FEATURES.split(",")
HAS_VECTORS = HAS_MASKS or "+avx2" in _FEATURES.split(",")
BEST_WIDTH = 8 if HAS_MASKS and _NAME not in _THROTTLED else 4  # in doubles
