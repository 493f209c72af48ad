import { Hono } from "hono";
import { html } from "hono/html";
import { ASSET_TYPES, type AssetName, readAsset } from "./assets.ts";

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cache-control": "no-cache",
};

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#0d7a68"/><path d="M10 25V13a6 6 0 0 1 12 0v12z" fill="#fff"/><path d="M13 15h6M13 19h6" stroke="#0d7a68" stroke-width="2" stroke-linecap="round"/></svg>`;

const page = (deployment: string): ReturnType<typeof html> => html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>Milepost</title>
    <link rel="icon" href="/console/icon.svg" />
    <link rel="stylesheet" href="/console/main.css" />
    <script type="module" src="/console/main.js"></script>
  </head>
  <body data-deployment="${deployment}"><noscript>The console needs JavaScript.</noscript></body>
</html>`;

/** The console's page at `/`, and its assets. `deployment` names the API behind it, unless that is the local host. */
export function consoleRoutes(deployment = ""): Hono {
  const routes = new Hono();
  routes.get("/", (c) => c.html(page(deployment), 200, HEADERS));
  routes.get("/console/icon.svg", (c) => c.body(ICON, 200, { ...HEADERS, "content-type": "image/svg+xml" }));
  for (const [name, type] of Object.entries(ASSET_TYPES)) {
    routes.get(`/console/${name}`, async (c) =>
      c.body(await readAsset(name as AssetName), 200, { ...HEADERS, "content-type": type }),
    );
  }
  return routes;
}
