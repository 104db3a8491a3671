import re
from pathlib import Path

from baton import ToolRequest
from baton.testing import Host, says


def test_the_examples_work():
    names = {"__name__": "readme"}
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", readme, re.DOTALL):
        exec(example, names)
    names["test_tracks_an_order"]()

    host = Host(names["agent"])
    host.model = says("Soon.")
    assert [host.say("when?").to for _ in range(11)] == [""] * 10 + ["human"]
    assert Host(names["guard"]).check(ToolRequest("shop/refund", {"euros": "900"})).verdict == "block"
