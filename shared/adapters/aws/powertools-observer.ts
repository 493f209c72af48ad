import { Logger } from "@aws-lambda-powertools/logger";
import { Metrics, MetricUnit } from "@aws-lambda-powertools/metrics";
import type { Observer } from "../../engine/ports/observer.ts";

export interface PowertoolsObserverOptions {
  /** Which function this is. It appears in logs only. */
  readonly service: string;
  readonly deployment: string;
}

/** JSON logs and embedded metrics on standard output. Call `flush` before a handler returns. */
export function powertoolsObserver({ service, deployment }: PowertoolsObserverOptions): Observer & { flush(): void } {
  const logger = new Logger({ serviceName: service, persistentKeys: { deployment } });
  const metrics = new Metrics({ namespace: "Milepost" });
  // Powertools adds a `service` dimension, which would split each metric by function and hide it from the alarms.
  metrics.clearDefaultDimensions();
  metrics.setDefaultDimensions({ deployment });
  return {
    log: (level, message, fields) => logger[level](message, fields),
    metric(name, value) {
      metrics.addMetric(name, name.endsWith("Time") ? MetricUnit.Milliseconds : MetricUnit.Count, value);
    },
    flush() {
      if (metrics.hasStoredMetrics()) metrics.publishStoredMetrics();
    },
  };
}
