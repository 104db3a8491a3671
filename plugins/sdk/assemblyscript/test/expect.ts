import { Json, View } from "../assembly";
import { same } from "../assembly/testing";

/** Compares accessors with the members of an object, of which none may be left unread. */
export class Expect {
  private left: Set<string> = new Set<string>();

  constructor(readonly want: Json) {
    for (let i = 0; i < want.keys.length; i++) this.left.add(want.keys[i]);
  }

  take(key: string): Json {
    this.left.delete(key);
    return this.want.get(key);
  }

  /** An absent member may show as an empty value. */
  has<T>(key: string, got: T): Expect {
    const empty = ["null", '""', "0", "false", "[]"].includes(Json.from(got).toString());
    if (!(this.take(key).isNull && empty)) same(got, this.want.get(key), key);
    return this;
  }

  all<T>(key: string, got: T[], check: (item: T, want: Expect) => Expect): Expect {
    const want = this.take(key).items;
    same(got.length, want.length, `the length of ${key}`);
    for (let i = 0; i < got.length; i++) check(got[i], new Expect(want[i])).end();
    return this;
  }

  one<T extends View>(
    key: string,
    got: T | null,
    check: (item: T, want: Expect) => Expect,
  ): Expect {
    same(got === null, this.take(key).isNull, `the absence of ${key}`);
    if (got !== null) check(got, new Expect(this.want.get(key))).end();
    return this;
  }

  end(): void {
    same(this.left.values(), Json.array(), "what the SDK cannot read");
  }
}
