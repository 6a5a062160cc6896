"""What workers import as they start, while the data is still being read."""

from vintagelab.pipeline.setup import Setup


def modules_for(setup: Setup) -> list[str]:
    return ["vintagelab.pipeline.analysis_jobs", *["vintagelab.models.fitting"] * bool(setup.recipes)]
