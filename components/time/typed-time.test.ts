import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { formatDuration, formatTime } from './format';
import { readTypedTime } from './typed-time';

const now = Date.parse('2026-12-25T09:00:00Z');

beforeAll(() => void vi.stubEnv('TZ', 'Asia/Kolkata'));
afterAll(() => void vi.unstubAllEnvs());

it.each([
  ['3:10', 'utc', '2026-12-25T03:10:00Z'],
  ['23:10', 'utc', '2026-12-24T23:10:00Z'],
  ['03:10', 'local', '2026-12-24T21:40:00Z'],
  ['2026-12-25 03:10:05', 'local', '2026-12-24T21:40:05Z'],
  ['2026-12-25 03:10:05 UTC', 'local', '2026-12-25T03:10:05Z'],
  [' now-2h ', 'local', 'now-2h'],
  ['2026-02-30 03:10', 'utc', undefined],
  ['25:61', 'utc', undefined],
  ['yesterday', 'utc', undefined],
])('reads %j in %s as %s', (text, zone, expected) => {
  expect(readTypedTime(text, zone, now)).toBe(expected);
});

it('reads back a time copied from a page, whatever zone the next reader has chosen', () => {
  expect(formatTime(now, 'local')).toBe('2026-12-25 14:30:00 UTC+5:30');
  expect(readTypedTime(formatTime(now, 'local'), 'utc', now)).toBe('2026-12-25T09:00:00Z');
});

it('gives a duration in its two largest units', () => {
  expect([40, 198_800, 3_600_000, 90_000_000].map(formatDuration)).toEqual(['40 ms', '3 min 18 s', '1 h', '1 d 1 h']);
});
