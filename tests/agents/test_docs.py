import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "agents.md"


@pytest.mark.parametrize(
    "example", re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL), ids=["python", "numba"]
)
def test_the_example_agents_score(example):
    names = {"__name__": "example"}
    exec(example, names)
    assert len(names["episodes"]) == 20
    assert names["episodes"]["score_0"].max() > 0
