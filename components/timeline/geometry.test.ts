import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { clip, extentOf, instantAt, layOut, positionIn, scaled, windowBetween } from './geometry';
import { ticksOf } from './ticks';

const window = { since: 0, until: 1000 };
const mark = (at, more = {}) => ({ lane: 'a', kind: 'updated', at, ...more });
const places = (lane) => lane.runs.map(({ left, right, count }) => [left, right, count]);

describe('layOut', () => {
  it('gives each writer a lane on the same ruler, in the order of first writes', () => {
    const lanes = layOut([mark(500), mark(100, { lane: 'b' }), mark(500, { lane: 'b' })], window, 500);
    expect(lanes.map((lane) => [lane.key, places(lane)])).toEqual([
      [
        'b',
        [
          [50, 50, 1],
          [250, 250, 1],
        ],
      ],
      ['a', [[250, 250, 1]]],
    ]);
  });

  it('collapses repeats, and opens them again when zoomed in', () => {
    const marks = [mark(100), mark(105), mark(110), mark(900)];
    expect(places(layOut(marks, window, 1000)[0])).toEqual([
      [100, 110, 3],
      [900, 900, 1],
    ]);
    expect(layOut(marks, { since: 95, until: 115 }, 1000)[0].runs).toHaveLength(3);
  });

  it('never hides a delete behind another write on the same pixel', () => {
    const [{ runs }] = layOut(
      [mark(100), mark(100.1, { kind: 'deleted' }), mark(100.2, { kind: 'created' })],
      window,
      1000,
    );
    expect([...runs[0].strokes.values()].map(({ kind }) => kind)).toEqual(['deleted']);
  });

  it('spreads a counted mark over its time, and counts what lies before the window', () => {
    const [lane] = layOut([mark(-5, { since: -50, count: 7 }), mark(400, { since: 200, count: 5000 })], window, 1000);
    expect(lane.earlier).toBe(7);
    expect(lane.runs).toMatchObject([{ count: 5000, spreads: [[200, 400]] }]);
  });

  it('draws no more than the width allows for 50,000 marks', () => {
    const marks = Array.from({ length: 50_000 }, (_, index) => mark(index / 50));
    const [{ runs }] = layOut(marks, window, 800);
    expect(runs).toMatchObject([{ count: 50_000 }]);
    expect(runs[0].strokes.size).toBeLessThanOrEqual(801);
  });

  it('loses no mark, and lets no two runs touch', () => {
    const property = fc.property(
      fc.array(fc.nat(1e9), { minLength: 1 }),
      fc.integer({ min: 50, max: 2000 }),
      (times, width) => {
        const marks = times.map((at) => mark(at));
        const [{ runs }] = layOut(marks, extentOf(marks), width);
        expect(runs.reduce((sum, { count }) => sum + count, 0)).toBe(times.length);
        expect(runs.every((run, index) => run.right <= width && run.left > (runs[index - 1]?.right ?? -12) + 11)).toBe(
          true,
        );
      },
    );
    fc.assert(property, { seed: 1 });
  });
});

describe('windows', () => {
  it('gives a lone mark room, and takes in the whole doubt of an inferred one', () => {
    expect(extentOf([mark(5000)])).toEqual({ since: 4000, until: 6000 });
    expect(extentOf([mark(200_000, { notBefore: 100_000 })])).toEqual({ since: 95_000, until: 205_000 });
  });

  it('turns a drag in either direction, or past the edge, into a window', () => {
    expect(windowBetween(instantAt(window, 200, 250), instantAt(window, 200, 50))).toEqual({ since: 250, until: 1000 });
    expect(positionIn(window, 200, 250)).toBe(50);
  });

  it('cannot be zoomed to nothing, or to before 1970', () => {
    expect(scaled({ since: 100, until: 120 }, 1 / 3)).toEqual({ since: 106, until: 126 });
    expect(scaled(window, 3)).toEqual({ since: 0, until: 2000 });
  });

  it('clips a gap that has no end', () => {
    expect(clip(window, 100, { since: 500, until: Infinity })).toEqual({ left: 50, right: 100 });
    expect(clip(window, 100, { since: 1001, until: Infinity })).toBeUndefined();
  });
});

it('labels ticks as finely as their step, and midnight with its date', () => {
  const labels = (since, until) =>
    ticksOf({ since: Date.parse(since), until: Date.parse(until) }, 360, 'utc').map(({ label }) => label);
  expect(labels('2026-12-24T22:30Z', '2026-12-25T01:30Z')).toEqual(['23:00', '2026-12-25', '01:00']);
  expect(labels('2026-12-25T03:10:01Z', '2026-12-25T03:10:46Z')).toEqual(['03:10:15', '03:10:30', '03:10:45']);
});
