from numba import config

from vintagelab.compiled import kernel


def test_a_kernel_runs_where_no_folder_can_hold_its_cache(monkeypatch):
    monkeypatch.setattr(config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    monkeypatch.setattr(config, "CACHE_DIR", "")

    @kernel()
    def double(number):
        return 2 * number

    assert double(2) == 4
    assert double.stats.cache_path is None
