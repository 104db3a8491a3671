import re
from pathlib import Path

from baton import ToolRequest
from baton.testing import Host, calls, says


def test_the_examples_work():
    names = {"__name__": "readme"}
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", readme, re.DOTALL):
        exec(example, names)
    names["test_tracks_an_order"]()

    host = Host(names["desk"])
    host.model = [calls("check_in", booking="LL0EZ6"), says("Done.")]
    assert host.files.content(host.say("check me in").attachments[0]) == b"Booking LL0EZ6"

    host = Host(names["agent"])
    host.model = says("Soon.")
    assert [host.say("when?").to for _ in range(11)] == [""] * 10 + ["human"]
    assert Host(names["guard"]).check(ToolRequest("shop/refund", {"euros": "900"})).verdict == "block"
