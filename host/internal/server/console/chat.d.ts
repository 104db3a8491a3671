// What the playground and the timeline read of the HTTP API, beyond types.d.ts.

interface Fault { agent: string; code: string; field: string; message: string }
interface Pending { id: string; expires_at: string; by?: string; call?: { tool?: string; method?: string; url?: string } }
interface Result {
  path: { agent: string; via: string }[]; delegations?: { from: string; to: string; status: string }[]; defects: Fault[];
}
interface Conversation { working?: boolean }
interface Speech { agent: string; text: string; mixed?: boolean }
interface TurnRequest { message?: string; agent?: string; attachments?: Upload[]; decision?: string; approval?: string }
interface Parcel {
  request: TurnRequest; key: string;
  /** The last turn that the sender had seen. */
  after: number;
  takenBack?: boolean;
  /** The names of the files that were too large to keep. */
  lostFiles?: string[];
}
