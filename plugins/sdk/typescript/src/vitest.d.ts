/** A Vite plugin that imports data files as `baton build` does, and keeps `fetch` off the network. */
export declare const baton: () => {
  name: string;
  enforce: "pre";
  config(): object;
  load(id: string): Promise<string | undefined>;
};
