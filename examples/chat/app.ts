import { defineApp } from "milepost";
import { support } from "./agent.ts";

export default defineApp({ graphs: [support] });
