// Links to any state, made without the page or the command.

import { deflateSync, inflateSync } from "node:zlib";

export const fragment = (state: object) =>
  `#v1.${deflateSync(JSON.stringify(state)).toString("base64url")}`;

export const program = (text: string, target = "mali400", stage = "fs") => ({
  sources: [{ stage, text }],
  target,
});

export interface Program {
  sources?: { stage: string; text: string }[];
}

/** What the tests read of a state. A field that has its default value is absent. */
export interface State {
  title?: string;
  program?: Program & { options?: object };
  compare?: { baseline?: Program };
  selection?: { span?: { stage: string; start: number; end: number } | null };
}

export const stateOf = (link: string) =>
  JSON.parse(inflateSync(Buffer.from(link.split("v1.")[1] ?? "", "base64url")).toString()) as State;
