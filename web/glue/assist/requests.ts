// What the editor can ask the compiler. The types mirror web/protocol/src/editor.rs.

export interface Suggestion {
  name: string;
  kind: "function" | "variable" | "property" | "type" | "constant" | "keyword";
  detail: string;
  help: string;
  is_declared: boolean;
}

export interface Signature {
  head: string;
  parameters: string[];
}

export interface Call {
  start: number;
  argument: number;
  signatures: Signature[];
  help: string;
}

export interface Responses {
  Names: Suggestion[];
  Members: Suggestion[];
  Call: Call;
}

/**
 * Asks about the text before the cursor. The response is null if there is nothing to say, if a
 * newer request has replaced this one, or if the compiler has not been downloaded yet.
 */
export type Ask = <Topic extends keyof Responses>(
  topic: Topic,
  text: string,
) => Promise<Responses[Topic] | null>;
