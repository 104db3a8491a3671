export * from "./attachments";
export * from "./guard";
export * from "./json";
export * from "./sdk";
export * from "./vectors";
