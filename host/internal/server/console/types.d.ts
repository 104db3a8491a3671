// What the console reads of the HTTP API, and what its modules pass to each other.

type Content = Node | string | number | false | null | undefined | Content[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>;
type Query = Record<string, string | number | undefined>;
type Tone = "good" | "warn" | "bad" | "info" | "neutral";
type Page = (context: {
  me: Me;
  /** The agent or conversation that the address names. */
  item: string;
  query: URLSearchParams;
  refresh: () => Promise<void>;
  /** Brings the menu's counts up to date. */
  recount: () => void;
  /** Aborts when another page is asked for. */
  signal: AbortSignal;
}) => Promise<Content>;

interface Me { role: string; key?: { name: string; org?: string } }

interface Agent {
  name: string; version: string; digest: string; description?: string; vendor?: string;
  mode: string; demoted?: boolean; disabled?: boolean; problems: { field: string; message: string }[];
  signer?: string; signer_name?: string; checks?: string; imports: string[]; remote?: { endpoint?: string };
  scope: { topics: { topic: string; description: string; examples?: string[] }[]; accepts?: Schema };
  require?: string[];
  transfers: { transfers?: { when: string; to: string }[]; otherwise?: string; done?: string };
}
interface Schema { type?: unknown; description?: unknown; enum?: unknown[]; properties?: Record<string, Schema>; required?: string[] }
interface Tally { total: number; rows: { subject: string; count: number; bytes_sent?: number; reason?: string; last: { conversation: string; at: string } }[] }
interface Need { kind: string; value?: string; words: string }
interface Finding { severity: string; code: string; agent: string; other?: string; message: string; hint: string }

interface GraphNode { id: string; label: string; kind: string; description?: string }
interface Network { nodes: GraphNode[]; edges: { from: string; to: string; kind: string; role?: string; unresolved?: boolean; idle?: string }[] }
interface Marketplace { agents: Agent[]; refused: { file: string; reason: string }[]; graph: Network }
interface Traffic { from: string; to: string; via: string; count: number }
interface Link { from: string; to: string; kind: "transfer" | "delegate" | "routing"; moves: number; unresolved: string[] }
type Amounts = Record<"turns" | "model_calls" | "tool_calls" | "tokens_in" | "tokens_out" | "fuel" | "defects" | "failures" | "breaches" | "denials", number>;
type Spent = Amounts & { agent: string; vendor: string; signer?: string };
interface Usage { agents: Spent[]; total: Amounts; edges: Traffic[] }

interface Claim { claim: string; basis: string; confidence: number; source: string; checked_at: string; caveats: string[] }
interface Envelope {
  task: string; inputs?: object; constraints: string[]; done_criteria: string[];
  decisions?: { decision: string; reason: string }[]; claims?: Claim[]; not_checked?: string[];
  return_format?: object; limits?: object; provenance?: { id: string };
}
interface Decision { agent: string; tier: string; reason: string; candidates?: { agent: string; topic?: string; score: number }[]; notes?: string[] }
interface Route { via: string; decision?: Decision; watch?: Decision }
interface Problem { code: string; field?: string; reason: string }
interface Attachment { id: string; name: string; type: string; size: number }
interface Upload { name: string; data: string }
interface Result {
  conversation: string; turn: number; status: string; agent: string; active: string; text: string;
  approval?: Pending; attachments?: Attachment[];
  usage: Record<"model_calls" | "router_calls" | "tokens_in" | "tokens_out", number>;
}
interface Turn extends Result {
  parent: number; at: string; cause: string; message: string; answer?: string; parts?: { agent: string; text?: string }[];
  message_data?: unknown; message_attachments?: Attachment[]; staff?: string;
}
interface Ticket { at: string; from?: string; reason: string; envelope?: Envelope; inherited?: { from: string; constraint: string }[]; staff?: string }
interface Escalation {
  conversation: string; user: string; since: string; waiting: boolean; ticket?: Ticket;
  last_message: { text: string; attachments?: Attachment[] };
}
interface Conversation { id: string; user: string; active: string; status: string; last_turn: number; updated_at: string }
interface Snippet { turn: number; speaker: string; parts: { text: string; match?: boolean }[] }
interface Approval {
  id: string; conversation: string; from: string; to: string; message: string; why: string; expires_at: string;
  by: string; envelope?: Envelope; call?: HeldCall; caller?: { sources: string[]; influencers: string[] };
  status: string; created_at: string; decided_at?: string; decided_by?: string; reason?: string;
}
interface HeldCall { tool?: string; arguments?: unknown; method?: string; url?: string; headers?: Record<string, string>; body?: string; body_base64?: string }

type StreamEvent =
  | { name: "text"; agent: string; text: string }
  | { name: "progress"; agent: string; tool: string; progress: number; total?: number; message?: string }
  | ({ name: "route"; agent: string } & Route)
  | { name: "handoff"; from: string; to: string; delegation: boolean; tokens?: number; envelope?: Envelope }
  | { name: "defect"; agent: string; code: string; field: string; message: string }
  | ({ name: "result" } & Result);

type TrailEvent = { conversation: string; seq: number; turn: number; agent?: string; at: string } & (
  | { kind: "route"; payload?: Route }
  | { kind: "envelope"; payload?: { to: string; tokens: number; delegation?: boolean; envelope: Envelope } }
  | { kind: "ack"; payload?: { from: string; ack_by: string; envelope?: string } }
  | { kind: "defect"; payload?: { problems: Problem[]; attempt?: number; refused?: object } }
  | { kind: "host_call"; payload?: { import: string; request: unknown; request_omitted?: unknown; reply?: unknown; code?: string; ended?: string } }
  | { kind: "call"; payload?: { export: string; digest: string; input: { rejection?: object }; answer?: object; failure?: object; output?: string; fuel: number; us: number } }
  | { kind: "approval"; payload?: { status: string; by?: string; reason?: string } }
  | { kind: "attachment"; payload?: Attachment & { digest: string } }
  | { kind: "fact"; payload?: { key: string; value?: unknown } }
  | { kind: "turn" | "intent" | "guard" | "escalation" | "start" | "change" | "tombstone"; payload?: object }
);

interface Verdict { ok: boolean; events: number; conversations: number; checkpoints: number; caveats: string[]; faults: { conversation: string; seq?: number; reason: string }[] }
interface Replay {
  ok: boolean; engine: string; calls: number; identical: number; fuel: number;
  departures: { turn: number; agent: string; in: string; recorded: string; replayed: string }[];
  skips: { turn: number; agent: string; reason: string }[];
}
