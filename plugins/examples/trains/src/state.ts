import type { Claim } from "baton";
import { z } from "zod";
import { Train } from "./timetable";

const Offer = Train.extend({ from: z.string(), to: z.string(), date: z.string() });

export const State = z.object({
  offers: z.array(Offer).default([]),
  /** It keeps the time of the booking, by which a receiver can tell how fresh it is. */
  booked: z.custom<Claim>().optional(),
});

export function describe({ from, to, date, departs, euros }: z.infer<typeof Offer>): string {
  return `the ${departs} from ${from} to ${to} on ${date}, for ${euros.toFixed(2)} euros`;
}
