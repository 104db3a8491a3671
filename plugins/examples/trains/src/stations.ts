import stations from "./stations.json";

export type Station = (typeof stations)[number];

export const CITIES: string = stations.map(({ city }) => city).join(", ");

export function findStation(place: string): Station | undefined {
  const wanted = place.trim().toLowerCase();
  return stations.find(({ name, city }) =>
    [name.toLowerCase(), city.toLowerCase()].includes(wanted),
  );
}

/** The model reads the error, and can ask the user for another place. */
export function requireStation(place: string): Station {
  const station = findStation(place);
  if (!station) throw new Error(`no station is known in ${place}; trains run between ${CITIES}`);
  return station;
}
