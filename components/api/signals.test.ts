import { QueryClient, QueryObserver } from '@tanstack/react-query';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { createRefresher } from './refresher';
import { followSignals } from './signals';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

it('gives up on a stream that has fallen silent, says so, and connects again', async () => {
  const streams = [];
  const transport = async () => new Response(new ReadableStream({ start: (stream) => streams.push(stream) }));
  const send = (event) => streams.at(-1).enqueue(new TextEncoder().encode(`event: ${event}\ndata: {}\n\n`));
  const listener = { onChange: vi.fn(), onContact: vi.fn(), onLoss: vi.fn() };
  const stop = new AbortController();
  void followSignals(transport, listener, stop.signal);

  await vi.advanceTimersByTimeAsync(20_000);
  send('heartbeat');
  await vi.advanceTimersByTimeAsync(20_000);
  expect(listener.onChange).toHaveBeenCalledTimes(1);
  send('changed');
  await vi.advanceTimersByTimeAsync(20_000);
  expect(listener.onChange).toHaveBeenCalledTimes(2);
  expect(listener.onLoss).not.toHaveBeenCalled();

  await vi.advanceTimersByTimeAsync(10_000);
  expect(listener.onLoss).toHaveBeenCalledTimes(1);
  expect(streams).toHaveLength(2);
  expect(listener.onChange).toHaveBeenCalledTimes(3);
  stop.abort();
});

it('asks once more after changes that arrive while an answer is on its way', async () => {
  const client = new QueryClient();
  let record = 'old';
  const queryFn = vi.fn(() => new Promise((resolve) => setTimeout(resolve, 1000, record)));
  const observer = new QueryObserver(client, { queryKey: ['slow'], queryFn });
  const unsubscribe = observer.subscribe(() => {});
  const refresh = createRefresher(client);

  await vi.advanceTimersByTimeAsync(100);
  record = 'new';
  for (let change = 0; change < 50; change++) refresh();
  await vi.advanceTimersByTimeAsync(10_000);
  expect(observer.getCurrentResult().data).toBe('new');
  expect(queryFn).toHaveBeenCalledTimes(2);
  unsubscribe();
});
