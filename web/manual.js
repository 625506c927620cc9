// Turns docs/ into the site's manual. The list of pages is the one in the README.
// Usage: node web/manual.js FOLDER

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import process from "node:process";
import { Marked } from "marked";
import { gfmHeadingId } from "marked-gfm-heading-id";

const read = (path) => readFileSync(join(import.meta.dirname, "..", path), "utf8");
/** All pages lie in one folder, wherever their sources are. */
const address = (path) =>
  basename(path).replace(/^[^#]*\.md/, (name) => `${name.slice(0, -3).toLowerCase()}.html`);

const contents = read("README.md").split("## Manual")[1];
const pages = [...contents.matchAll(/\[([^\]]+)\]\(([^)]+\.md)\)/g)].map(([, title, path]) => ({
  title,
  path,
}));

const markdown = new Marked(gfmHeadingId(), {
  walkTokens(token) {
    if (token.type === "link" && !token.href.includes(":")) token.href = address(token.href);
  },
  renderer: {
    // The only picture shows the page itself, which is one click away.
    image: () => "",
    // Angle brackets in the docs are meant as text.
    html: ({ text }) => text.replaceAll("<", "&lt;"),
  },
});

function page({ title, path }) {
  const link = (other) =>
    `<a href="${address(other.path)}"${other.path === path ? ' aria-current="page"' : ""}>${other.title}</a>`;
  // What may scroll sideways must be within the keyboard's reach.
  const body = markdown.parse(read(path)).replace(/<(pre|table)>/g, '<$1 tabindex="0">');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'self'; font-src 'self'; img-src 'self'; script-src 'self'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Slotscope</title>
<link rel="icon" href="../icon.svg" type="image/svg+xml">
<link rel="stylesheet" href="../manual.css">
<script src="../manual.js"></script>
<nav aria-label="Manual"><a class="home" href="../"><img src="../icon.svg" alt="">Slotscope</a>${pages.map(link).join("")}</nav>
<main>${body}</main>
</html>
`;
}

const folder = process.argv[2];
mkdirSync(folder, { recursive: true });
for (const entry of pages) writeFileSync(join(folder, address(entry.path)), page(entry));
