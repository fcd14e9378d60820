import { expect, it } from 'vitest';
import { imported } from '../imported.fixture';

const at = (time) => `2026-12-25T${time}:00.000Z`;

const read = (user, time, code = 200) =>
  JSON.stringify({
    auditID: `${user} ${time}`,
    stage: 'ResponseComplete',
    verb: 'get',
    user: { username: user },
    objectRef: { resource: 'secrets', namespace: 'prod', name: 'db' },
    responseStatus: { code },
    requestReceivedTimestamp: at(time),
    annotations: { 'authorization.k8s.io/decision': 'allow' },
  });

async function doers(lines, window) {
  const ask = await imported({ text: lines.join('\n') });
  const { did } = await ask('who-can', { verb: 'get', resource: 'secrets', name: 'db', namespace: 'prod', ...window });
  return did.items.map(({ subject, count, last }) => [subject.name, count, last]);
}

it('counts a 404 as use, and not a 403 that came after the authorizer', async () => {
  expect(await doers([read('ann', '02:00', 404), read('bob', '02:01', 403)])).toEqual([['ann', 1, at('02:00')]]);
});

it('counts earlier hours in full when the last one runs past the window', async () => {
  const lines = ['02:10', '02:50', '03:05', '03:40', '04:10'].map((time) => read('ann', time));
  expect(await doers(lines, { until: at('03:10') })).toEqual([['ann', 3, at('03:05')]]);
  expect(await doers(lines, { until: at('03:01') })).toEqual([['ann', 2, at('02:50')]]);
});

it('does not name one whose only two requests lie either side of the window', async () => {
  const lines = [read('ann', '03:08'), read('bob', '03:11'), read('ann', '03:13')];
  expect(await doers(lines, { since: at('03:10'), until: at('03:12') })).toEqual([['bob', 1, at('03:11')]]);
});
