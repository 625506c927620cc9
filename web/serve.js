// Serves a built site on loopback, so that `./x serve` need not build the native command.
// Usage: node web/serve.js FOLDER PORT

import { createServer } from "node:http";
import process from "node:process";
import compression from "compression";
import serveStatic from "serve-static";

const [folder, port] = process.argv.slice(2);
const host = "127.0.0.1";
const [compress, serve] = [compression({ threshold: 0 }), serveStatic(folder)];

const server = createServer((request, response) => {
  compress(request, response, () => {
    serve(request, response, () => response.writeHead(404).end("Not found\n"));
  });
});
server.on("error", (error) => {
  process.stderr.write(
    `error: cannot serve on port ${port}: ${error.message}; try another --port\n`,
  );
  process.exit(1);
});
server.listen(Number(port), host, () => {
  process.stdout.write(`Slotscope is at http://${host}:${server.address().port}/\n`);
});
