// Links to any state, made without the page or the command.

import { deflateSync } from "node:zlib";

export const fragment = (state: object) =>
  `#v1.${deflateSync(JSON.stringify(state)).toString("base64url")}`;

export const program = (text: string, target = "mali400", stage = "fs") => ({
  sources: [{ stage, text }],
  target,
});
