import type { Turn } from "baton";
import { z } from "zod";

export const Settings = z.object({ api: z.url().describe("Where the timetable API is.") });

export const Train = z.object({ id: z.string(), departs: z.string(), euros: z.number() });

export const Timetable = z.object({ trains: z.array(Train) });

/** The trains that run each day between two stations. */
export async function fetchTrains(
  turn: Turn,
  from: string,
  to: string,
): Promise<z.infer<typeof Train>[]> {
  const api = turn.readConfig(Settings).api.replace(/\/$/, "");
  const response = await fetch(`${api}/trains?${new URLSearchParams({ from, to })}`);
  if (!response.ok) throw new Error(`the timetable answered with status ${response.status}`);
  return Timetable.parse(await response.json()).trains;
}
