// What the pages of the marketplace, of versions and of flows read of the HTTP API.

interface Reason { field: string; message: string }
interface Agent {
  source?: string; skipped?: Reason[]; trial_share?: number;
  revoked?: { subject: string; reason?: string; by?: string; at: string };
}
interface Period { days: number; day: string; words: string }
interface Box { x: number; y: number; width: number; height: number; lines: string[] }

interface Version {
  serial: number; version: string; digest: string; source: string; at: string; by?: string; current: boolean; replaces?: number;
  signer?: string; withdrawn?: string; review: { failed?: Reason[]; skipped?: Reason[] };
}
interface Figures { turns: number; failures: number; defects: number; breaches: number; tokens: number; micros?: number }
interface TrialSide extends Figures { serial: number; version: string }
interface Trial { share: number; since: string; current: TrialSide; trial: TrialSide }
interface AgentDetail { agent: Agent; targets: Record<string, string>; idle_targets: Record<string, string>; versions: Version[]; trial?: Trial }
interface Release extends Version { rights: (Need & { granted: boolean })[] }
interface Difference { from: Release; to: Release; changes: { area: string; subject: string; widens: boolean; words: string }[]; prompt_diff?: string[] }

interface AgentReport {
  agent: string;
  findings: { level: "alert" | "warning" | "note"; text: string }[];
  unseen: string[];
  declared: Agent & { signature: { signer?: string }; rights: (Need & { status: string; to?: string[]; unusable?: boolean })[]; unneeded_grants: Need[] | null };
  observed: Record<"destinations" | "denials" | "breaches" | "failures", Tally> & { calls: number; erased_events: number };
}

type Fate = "open" | "masked" | "guarded" | "held" | "stopped" | "apart";
interface Bundle { sources: string[] }
interface Crossing { reached: number; rules?: string[]; partial?: string[]; stopped?: string[]; forbid?: { from: string; to: string }[] }
interface Outlet { sinks: { sink: string; words: string; through: string[] }[]; crossings: Crossing[] }
interface FlowsOverview {
  bundles: Bundle[]; outlets: Outlet[]; sources: string[]; notes: string[];
  ways: { via: string[]; sources: string[]; bound_to?: string; clear?: string[] }[]; more_ways?: number;
}
