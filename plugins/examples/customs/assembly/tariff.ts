// A sample tariff, for goods sent from Germany. It is no country's real one.

export class Tariff {
  constructor(
    readonly country: string,
    private dutyFreeEuros: f64,
    private dutyPercent: f64,
    private taxPercent: f64,
  ) {}

  /** Duty is due above an allowance, and tax on the goods and the duty together. */
  estimate(euros: f64): string {
    if (this.dutyPercent + this.taxPercent == 0)
      return `Nothing is due on goods sent to ${this.country}.`;
    const duty = euros > this.dutyFreeEuros ? Math.round(euros * this.dutyPercent) : 0;
    const tax = Math.round((euros + duty / 100) * this.taxPercent);
    const goods = `Goods worth ${money(Math.round(euros * 100))} sent to ${this.country}`;
    return `${goods} owe about ${money(duty)} in duty and ${money(tax)} in import tax.`;
  }
}

const TARIFFS = [
  new Tariff("Germany", 0, 0, 0),
  new Tariff("France", 0, 0, 0),
  new Tariff("Switzerland", 60, 2, 8),
  new Tariff("Norway", 250, 5, 25),
  new Tariff("Canada", 15, 6, 13),
  new Tariff("Japan", 65, 4, 10),
];

const MAX_EUROS = 1_000_000;

export const COUNTRIES = TARIFFS.map<string>((tariff: Tariff): string => tariff.country).join(", ");

/** The tariff of the first country in the table that the text names. */
export function findTariff(text: string): Tariff | null {
  const lower = text.toLowerCase();
  for (let i = 0; i < TARIFFS.length; i++) {
    if (lower.includes(TARIFFS[i].country.toLowerCase())) return TARIFFS[i];
  }
  return null;
}

/** The first sum in the text, such as "300 euros", "€1,200.50" or a number alone; otherwise 0. */
export function findEuros(text: string): f64 {
  const words = text
    .toLowerCase()
    .replaceAll(",", "")
    .replaceAll("€", " eur ")
    .replaceAll("  ", " ")
    .trim()
    .split(" ");
  for (let i = 0; i < words.length; i++) {
    const sum = parseFloat(words[i]);
    const before = i > 0 && words[i - 1] == "eur";
    const after =
      words[i].includes("eur") || (i + 1 < words.length && words[i + 1].startsWith("eur"));
    if (isSum(sum) && (before || after || words.length == 1)) return sum;
  }
  return 0;
}

export function isSum(euros: f64): bool {
  return euros > 0 && euros <= MAX_EUROS;
}

function money(cents: f64): string {
  const whole = <i64>cents;
  return `EUR ${whole / 100}.${(whole % 100).toString().padStart(2, "0")}`;
}
