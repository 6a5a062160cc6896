"""A small seeded part of `make audit`: enough to catch a verdict that is mostly wrong, or never speaks."""

import pytest
from audit.world import every_world, tally

STUDIES = 3
MORE_STUDIES = 20


@pytest.mark.parametrize(
    "world", [world for world in every_world() if world.false or world.true], ids=lambda world: world.name
)
def test_verdicts_follow_the_truth(world):
    total = tally(world, range(STUDIES))
    for question in world.false:
        assert total[question, "tested"] == STUDIES
        # Among so many worlds, a sound test is now and then wrong twice in three.
        if total[question, "yes"] > 1 and not world.is_hopeless:
            assert tally(world, range(MORE_STUDIES))[question, "yes"] <= 4
    for question, power in (world.true or {}).items():
        assert total[question, "yes"] >= max(round(power * STUDIES) - 1, 1)
