import json
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from pydantic import BaseModel, Field, ValidationError
from support import agent_with, host_with, run

from baton import Claim, Envelope, Problem, Target, completed, done, needs_decision, prepare, reply, transfer, typed


@dataclass
class Basket:
    items: list[str] = field(default_factory=list)
    total: Decimal = Decimal(0)


class Trip(BaseModel, strict=True):
    day: date = Field(default=date(2027, 1, 1), alias="travelDay")


def test_remembered_state_lasts_until_done():
    def handle(turn):
        turn.remember(Basket).items.append(turn.message)
        turn.remember(Basket).total += Decimal("0.1")
        return done("Bye.") if turn.message == "bye" else "Added."

    host = host_with(handle)
    host.say("tea")
    host.say("jam")
    assert (host.state, host.state_version) == ({"items": ["tea", "jam"], "total": "0.2"}, "1.0.0")
    host.say("bye")
    assert host.state is None


def test_a_strict_model_with_an_alias_survives_the_round_trip():
    def handle(turn):
        turn.remember(Trip).day += timedelta(days=1)
        return "ok"

    host = host_with(handle)
    host.say("a")
    host.say("b")
    assert host.state == {"travelDay": "2027-01-03"}


@pytest.mark.parametrize(
    ("change", "written"),
    [
        (lambda turn: None, {}),
        (lambda turn: turn.remember(dict[str, int]), {}),
        (lambda turn: turn.state.update(n=2), {"state": {"n": 2}}),
        (lambda turn: turn.state.update(n=True), {"state": {"n": True}}),
        (lambda turn: turn.forget(), {"state": None}),
        (lambda turn: (turn.remember(dict), turn.forget(), turn.remember(dict)), {"state": {}}),
    ],
)
def test_state_is_written_only_when_it_has_changed(change, written):
    agent = agent_with(lambda turn: (change(turn), "ok")[1])
    assert run(agent, "handle", '{"state": {"n": 1}}') == {"kind": "reply", "text": "ok"} | written


def test_state_that_does_not_fit_is_named():
    host = host_with(lambda turn: turn.remember(Basket))
    host.state = {"items": 7}
    with pytest.raises(ValidationError) as error:
        host.say("hi")
    assert error.value.__notes__ == ["while reading the state"]


def test_config_context_and_inputs_are_read_into_types():
    def handle(turn):
        context = [turn.read_context(key, int) for key in ("seats", "undeclared")]
        return reply("ok", data=[turn.read_config(Trip).day, context, turn.read_inputs(Basket)])

    host = host_with(handle)
    assert host.say("hi").data == ["2027-01-01", [None, None], None]
    host.config, host.context = {"travelDay": "2027-05-03"}, {"seats": 12, "undeclared": 1}
    host.receive(Envelope("Pay", ["Paid"], {"items": ["tea"]}))
    assert host.say("hi").data == ["2027-05-03", [12, None], {"items": ["tea"], "total": "0"}]


def test_a_prepared_type_is_not_prepared_again(monkeypatch):
    prepare(list[Basket])
    monkeypatch.setattr(typed, "new_adapter", None)
    assert typed.read(list[Basket], [{}], "a list") == [Basket()]
    assert typed.json_schema(list[Basket])["type"] == "array"


def circular():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"prices": [1, float("inf")]}, r"data\.prices\[1\] is inf"),
        (Basket(["\ud800"]), r"data\.items\[0\] has a lone surrogate"),
        ({"a": object()}, r"data\.a is of type object"),
        ({(1, 2): 3}, "keys must be str"),
        (circular(), "holds itself"),
    ],
)
def test_what_json_cannot_hold_is_named(data, message):
    with pytest.raises(ValueError, match=f"cannot write the outcome as JSON: .*{message}"):
        host_with(lambda turn: reply("ok", data=data)).say("hi")


def test_a_refused_transfer_is_repaired_in_the_same_turn():
    def handle(turn):
        missing = turn.required_inputs("billing") if turn.rejection else []
        text = turn.rejection.problems[0].field if turn.rejection else ""
        return transfer("billing", Envelope("Refund", ["Paid"], dict.fromkeys(missing, turn.id)), text=text)

    host = host_with(handle)
    host.targets = {"billing": Target({"required": ["order_id"]})}
    assert host.say("refund me").envelope["inputs"] == {}
    repaired = host.reject(Problem(field="inputs.order_id"))
    assert (repaired.text, repaired.envelope["inputs"]) == ("inputs.order_id", {"order_id": "turn-1"})
    assert [message.transferred_to for message in host.history] == ["", "billing"]


@pytest.mark.parametrize("targets", [{}, {"billing": {}}, {"billing": {"accepts": True}}])
def test_a_role_without_a_list_requires_no_inputs(targets):
    agent = agent_with(lambda turn: reply("ok", data=turn.required_inputs("billing")))
    assert run(agent, "handle", json.dumps({"targets": targets}))["data"] == []


def test_weak_old_and_future_claims_are_doubtful():
    now = datetime.now(UTC)
    claims = [
        Claim.observed("sound", "the ledger"),
        Claim.inferred("weak", "a guess", 0.4, "Unsure."),
        Claim("old", "observed", 1, "the ledger", now - timedelta(hours=2)),
        Claim("skewed", "observed", 1, "the ledger", now + timedelta(seconds=30)),
        Claim("future", "observed", 1, "the ledger", now + timedelta(hours=2)),
        {"claim": "ancient", "basis": "observed", "confidence": 1, "source": "s", "checked_at": "0000-01-01T00:00:00Z"},
    ]
    host = host_with(lambda turn: ",".join(claim.claim for claim in turn.doubtful(0.5, timedelta(hours=1))))
    assert host.say("hi").text == ""
    host.receive(Envelope("Pay", ["Paid"], claims=claims))
    assert host.say("hi").text == "weak,old,future,ancient"


def test_a_claim_needs_a_time_zone():
    with pytest.raises(ValueError, match="time zone"):
        Claim("a", "observed", 1, "b", datetime(2027, 1, 1))


def test_a_delegate_answers_with_a_result():
    def handle(turn):
        assert (turn.delegated, turn.message, turn.history) == (True, "Plan", [])
        return completed(Trip(), changed=["The plan."]) if turn.envelope.inputs else needs_decision("Where?")

    host = host_with(handle)
    assert host.assign(Envelope("Plan", ["Planned"], return_format=Trip)).result["status"] == "needs_decision"
    assert host.assign(Envelope("Plan", ["Planned"], {"to": "Oslo"}, return_format=Trip)).result == {
        "status": "done",
        "value": {"travelDay": "2027-01-01"},
        "changed": ["The plan."],
        "unverified": [],
    }
