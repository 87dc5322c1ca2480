from types import ModuleType

from ppdm_mpc.kernel import kernel, load_kernels


def test_a_kernel_with_nowhere_to_be_kept_still_runs():
    def double(value):
        return 2 * value

    double.__code__ = double.__code__.replace(co_filename="/nowhere/double.py")
    module = ModuleType("double")
    module.double = kernel(double)
    load_kernels(module)
    assert module.double.stats.cache_path is None
    assert module.double(21) == 42
