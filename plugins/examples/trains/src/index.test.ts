import { HostError, type ModelReply, type ModelRequest, type ToolReply } from "baton";
import { calls, json, says, script, TestHost } from "baton/testing";
import { expect, test, vi } from "vitest";
import agent from "./index";

const date = "2027-05-03";
const search = calls("find_trains", { to: "Rome", date });
const book = calls("book_train", { id: "t1" });

function hostFor(...replies: ModelReply[]) {
  const model = vi.fn<(request: ModelRequest) => ModelReply>(script(...replies));
  const http = vi.fn(() => json({ trains: [{ id: "t1", departs: "08:10", euros: 59 }] }));
  const kv = new Map([["home", "Milano Centrale"]]);
  const host = new TestHost(agent, {
    config: { api: "https://rail.example/v1/" },
    model,
    http,
    kv,
  });
  return { host, model, http, toolSaid: () => model.mock.lastCall?.[0].append?.at(-1)?.content };
}

test("searches from the home station that the user has set", async () => {
  const { host, http, model } = hostFor(
    calls("set_home", { place: "munich" }),
    search,
    says("At 08:10."),
  );
  await host.say("I live in Munich. When can I go to Rome?");
  const url = "https://rail.example/v1/trains?from=M%C3%BCnchen+Hbf&to=Roma+Termini";
  expect(http).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ url }));
  expect(model.mock.lastCall?.[0].system).toMatch(/^Help the user.*On offer as t1/s);
});

test("asks for a station when there is no home", async () => {
  const { host, toolSaid } = hostFor(search, says("Where from?"));
  host.kv.clear();
  await host.say("a train to Rome");
  expect(toolSaid()).toContain("no home station");
});

test("tells the model when the timetable is down", async () => {
  const { host, toolSaid } = hostFor(search, says("Sorry."));
  host.http = () => json({}, 503);
  await host.say("a train to Rome");
  expect(toolSaid()).toBe("error: the timetable answered with status 503");
});

test("books, and passes the booking on to hotels", async () => {
  const { host } = hostFor(search, book, calls("find_hotel", { city: "Rome", date }));
  host.tool = () => ({ content: "The reference is R-4." });
  expect((await host.say("book a train to Rome")).text).toMatch(/booked the 08:10 .* R-4/);
  expect(await host.say("and a hotel")).toMatchObject({
    to: "hotels",
    envelope: { inputs: { city: "Rome", date }, claims: [{ source: "rail/book" }] },
  });
});

test.each([
  ["denied", "not booked"],
  ["unavailable", "check your tickets"],
])("claims no booking after %s", async (code, text) => {
  const { host } = hostFor(search, book);
  host.tool = script<ToolReply>(new HostError(code, "no"));
  const outcome = await host.say("book a train to Rome");
  expect(outcome.text).toContain(text);
  expect(outcome.state).not.toHaveProperty("booked");
});

test("accepts only a journey to a city with a station", async () => {
  const { host } = hostFor();
  const offer = (to: string) =>
    host.receive({ task: "Find a train.", doneWhen: "It is booked.", inputs: { to, date } });
  expect(await offer("Atlantis")).toMatchObject({ field: "inputs.to" });
  expect(await offer("Rome")).toBeUndefined();
});
