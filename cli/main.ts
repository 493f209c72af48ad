#!/usr/bin/env node
import { Command } from "commander";

const program = new Command("milepost");
program
  .command("dev <app>")
  .option("--port <port>", "the port", process.env.PORT ?? "4780")
  .option("--data <dir>", "where runs are kept", ".milepost")
  .option("--dynamodb <url>")
  .action(async (app: string, options: { port: string; data: string; dynamodb?: string }) => {
    const { serveDev } = await import("./host/index.ts");
    await serveDev({ ...options, app, port: Number(options.port) });
  });
await program.parseAsync();
