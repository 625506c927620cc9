// Serves a built site on loopback, so that `./x serve` need not build the native command.
// Usage: node web/serve.js FOLDER PORT

import process from "node:process";
import { context } from "esbuild";

const [servedir, port] = process.argv.slice(2);
const host = "127.0.0.1";
const esbuild = await context({});
try {
  const server = await esbuild.serve({ servedir, host, port: Number(port) });
  process.stdout.write(`Slotscope is at http://${host}:${server.port}/\n`);
} catch (error) {
  process.stderr.write(
    `error: cannot serve on port ${port}: ${error.message}; try another --port\n`,
  );
  process.exit(1);
}
