// A static host for a copy of the site. Like a real one it compresses files and revalidates them.
// A test can also publish a new version on it, interrupt a download, or switch it off.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, cpSync, readFile, rmSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { test as base } from "@playwright/test";
import { ROOT, SITE } from "./command.js";

export const FOLDER = "/tools/slotscope/";
const TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** A response whose headers are written, and the compressed body that it has yet to send. */
interface Download {
  response: ServerResponse;
  body: Buffer;
}

export class Host {
  address = "";
  readonly requests: string[] = [];
  /** The compressed size of every body that was sent. */
  readonly sent: { path: string; bytes: number }[] = [];
  private readonly interceptors = new Map<string, (download: Download) => void>();
  private readonly server = createServer(({ url = "", headers }, response) => {
    this.requests.push(url);
    const path = url.slice(FOLDER.length) || "index.html";
    readFile(join(this.folder, path), (error, bytes) => {
      if (error || !url.startsWith(FOLDER)) response.writeHead(404).end();
      else this.send(path, bytes, headers["if-none-match"], response);
    });
  });

  constructor(readonly folder: string) {}

  async start(): Promise<void> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.address = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${FOLDER}`;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  /** Publishes a new version, whose number the style sheet holds in `--version`. */
  publish(version: number): void {
    appendFileSync(join(this.folder, "style.css"), `:root{--version:${version}}`);
    execFileSync(process.execPath, [join(ROOT, "web/seal.js"), this.folder]);
  }

  /** Leaves it to the caller to send the body of the next request for `path`. */
  intercept(path: string): Promise<Download> {
    return new Promise((resolve) => this.interceptors.set(path, resolve));
  }

  private send(path: string, bytes: Buffer, cached: string | undefined, response: ServerResponse) {
    const etag = `"${createHash("sha256").update(bytes).digest("hex")}"`;
    const headers = { etag, "cache-control": "max-age=600" };
    if (cached === etag) {
      response.writeHead(304, headers).end();
      return;
    }
    const body = gzipSync(bytes, { level: 9 });
    this.sent.push({ path, bytes: body.length });
    response.writeHead(200, {
      ...headers,
      "content-type": TYPES[extname(path)] ?? "text/plain",
      "content-encoding": "gzip",
      "content-length": body.length,
    });
    const interceptor = this.interceptors.get(path);
    this.interceptors.delete(path);
    if (interceptor) interceptor({ response, body });
    else response.end(body);
  }
}

/** `published` is the built site that the host starts with. */
export const test = base.extend<{ published: string; host: Host }>({
  published: [SITE, { option: true }],
  host: async ({ published }, use, { outputDir }) => {
    const host = new Host(join(outputDir, "site"));
    cpSync(published, host.folder, { recursive: true });
    await host.start();
    await use(host);
    host.stop();
    rmSync(host.folder, { recursive: true });
  },
});
