import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { scratchFolder, startRolecall, until } from '@/e2e/harness';
import { writeLongHistory } from '../long-history';
import { peakResidentMb } from '../measuring';
import type { Scenario } from '../scenario';

const CLIENTS = 50;
const REVISIONS = 30_000;

async function stall(port: number): Promise<Socket> {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  socket.write(`GET /api/v1/watch?after=0 HTTP/1.1\r\nHost: 127.0.0.1:${port}\r\n\r\n`);
  await once(socket, 'readable');
  return socket;
}

/** A client that does not read learns of the end only by sending, and HTTP ignores an empty line. */
function isDropped(socket: Socket): boolean {
  socket.write('\r\n');
  return socket.destroyed;
}

export default {
  description: `${CLIENTS} stream clients that ask for ${REVISIONS.toLocaleString('en')} changes and read none`,
  optIn: true,
  async run() {
    const db = join(scratchFolder('history'), 'history.db');
    await writeLongHistory(db, 100, REVISIONS);
    const server = await startRolecall({ db });
    try {
      const reader = await server.watch({ after: 0 });
      await until(() => Number(reader.events.at(-1)?.id) === REVISIONS, 600_000);
      reader.close();
      const baseline = { name: 'one client that reads all', value: await peakResidentMb(server.process.pid) };
      const sockets = await Promise.all(Array.from({ length: CLIENTS }, () => stall(server.port)));
      await until(() => sockets.filter(isDropped).length === CLIENTS, 600_000);
      assert((await server.ask('changes', { limit: 1 })).total > 0);
      const value = await peakResidentMb(server.process.pid);
      return [
        { name: 'Peak resident memory until all are dropped', unit: 'MB', value, baseline, target: { atMost: 1.25 } },
      ];
    } finally {
      await server.kill();
    }
  },
} satisfies Scenario;
