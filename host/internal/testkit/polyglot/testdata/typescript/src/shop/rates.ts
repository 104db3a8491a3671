import table from "./rates.csv";

export function rate(country: string): string {
  const row = table.split("\n").find((line) => line.startsWith(`${country},`));
  if (!row) throw new Error(`no rate for ${country}`);
  return row.slice(country.length + 1);
}
