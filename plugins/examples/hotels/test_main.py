import json

import pytest
from baton import DeniedError, Envelope, HttpResponse, Problem, ToolResult
from baton.testing import Host, calls, responds, says

from main import agent

ROOMS = [
    {"id": "r1", "hotel": "Aurora", "euros": 120, "breakfast": True},
    {"id": "r2", "hotel": "Termini", "euros": 80},
]
FIND = calls("find_rooms", city="Rome", date="2027-05-03")
BOOK = calls("book_room", room_id="r1")
TRAIN = calls("find_train", to="Rome", date="2027-05-03")


@pytest.fixture
def host():
    host = Host(agent)
    host.config = {"api": "https://hotels.example/v1/"}
    host.http = responds({"rooms": ROOMS})
    host.tool = ToolResult("The reference is H-17.")
    return host


def tool_answer(host, *model_calls):
    """Run a turn, and give what the model read after the last of its calls."""
    host.model = [*model_calls, says("So it is.")]
    host.say("hello")
    return host.requests("model")[-1]["append"][-1]["content"]


def test_lists_rooms_by_price_with_the_citys_tax(host):
    rooms = json.loads(tool_answer(host, FIND))
    assert [(room["id"], room["euros"]) for room in rooms] == [("r2", 86), ("r1", 126)]
    assert host.requests("http")[0]["url"] == "https://hotels.example/v1/rooms?city=Rome&date=2027-05-03"


def test_preferences_add_up_and_narrow_the_list(host):
    breakfast = calls("save_preferences", changes={"breakfast": True})
    assert [room["id"] for room in json.loads(tool_answer(host, breakfast, FIND))] == ["r1"]
    assert "none suits" in tool_answer(host, calls("save_preferences", changes={"most_euros": 100}), FIND)
    assert host.kv == {"preferences": {"most_euros": 100, "breakfast": True}}


@pytest.mark.parametrize(("response", "fault"), [(HttpResponse(503), "503"), (HttpResponse(body="<p>"), "JSON")])
def test_the_model_hears_of_a_faulty_api(host, response, fault):
    host.http = response
    answer = tool_answer(host, FIND)
    assert answer.startswith("error: ")
    assert fault in answer


def test_books_in_a_later_turn_and_tells_trains(host):
    tool_answer(host, FIND)
    host.model = [BOOK, TRAIN]
    assert "Aurora in Rome on 2027-05-03, for 126.00 euros. The reference is H-17." in host.say("book Aurora").text
    assert "On offer as r1" in host.requests("model")[0]["system"]
    assert host.requests("tool")[0]["arguments"] == {"room": "r1", "city": "Rome", "date": "2027-05-03"}
    outcome = host.say("and a train")
    assert (outcome.to, outcome.envelope["inputs"]) == ("trains", {"to": "Rome", "date": "2027-05-03"})
    assert "Aurora" in outcome.envelope["claims"][0]["claim"]


def test_books_only_what_is_on_offer(host):
    assert "not on offer" in tool_answer(host, BOOK)
    assert not host.requests("tool")


def test_books_nothing_after_a_no(host):
    host.tool = DeniedError("the user said no")
    host.model = [FIND, BOOK]
    assert "not booked" in host.say("book Aurora").text
    assert host.state["booked"] is None


def test_the_model_hears_of_the_hotels_refusal(host):
    host.tool = ToolResult("It is taken.", is_error=True)
    assert tool_answer(host, FIND, BOOK) == "error: the hotel refused: It is taken."


def test_gives_up_on_a_handoff_that_is_refused_twice(host):
    host.model = TRAIN
    host.say("a train, please")
    assert host.reject(Problem(reason="No.")).to == "trains"
    assert "could not pass that on" in host.reject(Problem(reason="No.")).text


def test_accepts_only_a_date_of_the_calendar(host):
    def stay(date):
        return Envelope("Find a room.", ["It is booked."], {"city": "Rome", "date": date})

    assert host.receive(stay("next Friday")).field == "inputs.date"
    assert host.receive(stay("2027-05-03")) is None
