// What the pages for the catalogue, the router, organisations and usage read of the HTTP API.

interface Offer {
  reference: string; name: string; version: string; stated_vendor?: string; description?: string; guards?: boolean;
  needs: Need[] | null; undeclared?: boolean; installed?: { agent: string; version?: string; same: boolean };
  messages?: number; users?: number; examples?: string[];
}
interface Catalogue { plugins: Offer[]; catalog: { shelf: string; plugins: number; read_at?: string }[]; warnings: string[]; unrouted?: number; partial?: boolean }
interface PlannedRight extends Need { granted: boolean; why?: string }
interface AdmissionPlan { action: string; name: string; share?: number; rights: PlannedRight[]; to: { grants: { secrets?: Record<string, string> } } }
interface TermsSection { kind: string; heading: string; lines: string[] }
interface Planned { plan: AdmissionPlan; terms: TermsSection[]; consent: string; secrets: { name: string; for: string }[] }

interface ReviewGroup {
  id: string; text: string; conversation: string; org?: string; others: string[]; messages: number; users: number; agent?: string; why: string;
}
interface RouterReview { groups: ReviewGroup[]; more: number; turns: number; since: string; partial: boolean }
interface RouterLabel { id: string; verdict: string; agent?: string; text: string; conversation: string; org?: string; idle?: string; by: string; at: string }

interface OrgSettings {
  agents: string[]; entry?: string; fallback?: string; tokens_per_day?: number; roles?: Record<string, string>; config?: Record<string, object>;
}
interface Org extends OrgSettings { id: string; name: string; by: string; at: string }
interface OrgKey { id: string; name: string; role: string; requests_per_minute?: number; created_at: string; revoked_at?: string }

type DailyAmounts = Amounts & { stored_bytes: number; tokens_estimated: number };
type DailyLine = DailyAmounts & { day: string; agent?: string; vendor: string; org_id?: string };
interface DailyUsage { since: string; until: string; lines: DailyLine[]; total: DailyAmounts }
/** colour numbers one of the palette's, and values has one for each day. */
interface Series { name: string; colour: number; values: number[] }
