import { createParser } from 'eventsource-parser';
import type { Json } from './kube-client';
import { until } from './wait';

interface StreamEvent {
  id?: string;
  /** Absent for a plain message. */
  event?: string;
  data: Json;
  /** By `performance.now()`. */
  receivedAt: number;
}

export type EventStream = Awaited<ReturnType<typeof openEventStream>>;

/** Collects server-sent events in the background. Resolves once the server has accepted the stream. */
export async function openEventStream(url: string, headers: Record<string, string> = {}) {
  const controller = new AbortController();
  const response = await fetch(url, { headers, signal: controller.signal });
  if (!response.ok || !response.body) throw new Error(`GET ${url}: ${response.status} ${await response.text()}`);
  const events: StreamEvent[] = [];
  const parser = createParser({
    onEvent: ({ id, event, data }) =>
      events.push({ id, event, data: data ? JSON.parse(data) : undefined, receivedAt: performance.now() }),
  });
  const ended = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (chunk) => parser.feed(chunk) }))
    .catch(() => {});
  const changeEvents = () => events.filter(({ data }) => data?.object);
  return {
    events,
    /** Settles when either end closes the stream. */
    ended,
    /** The `changes` items so far, without any other kind of event. */
    changes: (): Json[] => changeEvents().map(({ data }) => data),
    /** The first event, past or future, whose `changes` item matches. */
    waitFor: (matches: (change: Json) => boolean) =>
      until(() => changeEvents().find(({ data }) => matches(data)) ?? false),
    close: () => controller.abort(),
  };
}
