import os

import pytest
from hypothesis import HealthCheck, settings

from hornbeam.runtime import jit

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

jit.mode = os.environ.get("HORNBEAM_COMPILE", "always")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where every outside program is meant to be installed, a skip is a failure."""
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("HORNBEAM_NO_SKIPS"):
        report.outcome = "failed"
    return report
