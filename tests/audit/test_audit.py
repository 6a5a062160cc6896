"""A small seeded part of `make audit`: enough to catch a verdict that is mostly wrong, or never speaks."""

from collections import Counter

import pytest
from audit.world import answers, every_world

STUDIES = 4


@pytest.mark.parametrize(
    "world", [world for world in every_world() if world.false or world.true], ids=lambda world: world.name
)
def test_verdicts_follow_the_truth(world):
    total = Counter()
    for seed in range(STUDIES):
        total.update(answers(world, seed))
    for question in world.false:
        assert total[question, "tested"] == STUDIES
        assert world.is_hopeless or total[question, "yes"] <= 1
    for question, power in (world.true or {}).items():
        assert total[question, "yes"] >= round(power * STUDIES) - 1
