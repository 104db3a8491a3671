import { Identity, Scope, Transfers } from "./declaration";
import { Envelope } from "./envelope";
import { Json, view } from "./json";
import { Link } from "./link";
import { Outcome } from "./outcome";
import { Turn } from "./turn";

/** A receiver's refusal of an envelope: the field at fault, and how the sender can mend it. */
export class Reject {
  constructor(
    readonly field: string,
    readonly reason: string,
  ) {}
}

/** A plugin: who it is, where its job ends, and how it answers. */
export class Agent {
  scope: Scope | null = null;
  transfers: Transfers | null = null;
  private check: (envelope: Envelope) => Reject | null = (): Reject | null => null;

  constructor(
    readonly identity: Identity,
    private handle: (turn: Turn) => Outcome,
  ) {}

  /**
   * States what is the agent's own, and where all else goes. Export `baton_scope` and
   * `baton_transfers` too, or the host routes each of the agent's turns.
   */
  job(scope: Scope, transfers: Transfers): Agent {
    this.scope = scope;
    this.transfers = transfers;
    return this;
  }

  /**
   * Checks each envelope, after the host has checked its shape and its inputs. `check` returns
   * null to acknowledge it. Export `baton_accept` too.
   */
  accept(check: (envelope: Envelope) => Reject | null): Agent {
    this.check = check;
    return this;
  }

  /** For the exports and the test host: the answer to a turn. */
  answer(input: Json, link: Link): Json {
    const turn = new Turn(input, link);
    return turn.finish(this.handle(turn));
  }

  /** For the exports and the test host: the verdict on an envelope. */
  judge(envelope: Json): Reject | null {
    return this.check(view<Envelope>(envelope));
  }
}
