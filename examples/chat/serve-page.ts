import { fileURLToPath } from "node:url";
import { context } from "esbuild";

const folder = fileURLToPath(new URL("page", import.meta.url));

/** The page is static files, so any web host would do. Port 0 picks a free one. */
export async function servePage(apiUrl: string, port: number): Promise<{ url: string; close(): Promise<void> }> {
  const bundler = await context({
    entryPoints: [`${folder}/main.tsx`],
    bundle: true,
    format: "esm",
    define: { API_URL: JSON.stringify(apiUrl) },
    outdir: folder,
    write: false,
  });
  const served = await bundler.serve({ host: "127.0.0.1", port, servedir: folder });
  return { url: `http://127.0.0.1:${served.port}`, close: () => bundler.dispose() };
}
