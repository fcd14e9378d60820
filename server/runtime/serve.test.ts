import { expect, test, vi } from 'vitest';
import { serve } from './serve';

// Were the refusal to break, nothing would be read and nothing would listen.
vi.mock('./contexts', () => ({
  contextsOf: () => {
    throw new Error('It went on to start.');
  },
}));
vi.mock('node:http', () => ({ default: {}, createServer: undefined }));

test.each(['0.0.0.0', '::', '', 'localhost.example.com', '127.0.0.1.example.com'])(
  'without sign-in, --host %j is refused',
  async (host) => {
    await expect(serve({ host, port: 0, auth: 'local' }, AbortSignal.abort())).rejects.toThrow(/--host.*loopback/);
  },
);
