import { HttpRequest, HttpResponse, Json, json, parseJson, view } from "../assembly";
import { utf8 } from "../assembly/link";
import { same } from "../assembly/testing";

export function malformedJsonIsRefused(): void {
  const texts = ["", "{", "[1,]", '{"a"}', '{"a":1,}', "01", "1.", "-", "1e", "nul", "1 2", '"a'];
  const more = ['"\\x"', '"\\u12g4"', '"\n"', '"\\', "{a:1}", "[".repeat(100_000)];
  texts.concat(more).forEach((text: string): void => {
    assert(parseJson(text) === null, text.slice(0, 20));
  });
}

export function jsonComesBackAsItWas(): void {
  const text = '{"a":[12345678901234567890,-1.5E+3,true,null,{}],"":"\\"\\\\\\u0001é😀"}';
  same(json(text).toString(), text);
  same(Json.from([1.0, 0.25, NaN]).toString(), "[1,0.25,null]");
  same(Json.from(u64.MAX_VALUE).toString(), "18446744073709551615");
  assert(!json('{"a":null}').equals(json('{"b":null}')));
  same(String.UTF8.decode(utf8("😀".slice(0, 1))), "\ufffd");
}

export function mutatedJsonIsRefusedOrReadsBack(): void {
  const sample = '{"a":[1,-2.5e3,true,false,null],"b":{"c":"d\\n\\u00e9"}}';
  NativeMath.seedRandom(7);
  for (let i = 0; i < 20_000; i++) {
    const text =
      sample.slice(0, pick(sample)) + sample.charAt(pick(sample)) + sample.slice(pick(sample));
    const value = parseJson(text);
    if (value !== null) same<Json, Json>(json(value.toString()), value, text);
  }
}

function pick(text: string): i32 {
  return <i32>(Math.random() * text.length);
}

export function bodiesOfEveryLengthComeBack(): void {
  for (let size = 1; size < 70; size++) {
    const bytes = new Uint8Array(size);
    crypto.getRandomValues(bytes);
    const request = new HttpRequest().withJson(new Json()).withBytes(bytes);
    same(view<HttpResponse>(request.json).bytes.join(), bytes.join());
  }
}
