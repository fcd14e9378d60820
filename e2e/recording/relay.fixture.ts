import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';

async function listen(server, port, wire) {
  const pairs = new Set();
  let connections = 0;
  wire((client) => {
    const upstream = connect(port, '127.0.0.1');
    const pair = [client, upstream];
    const close = () => {
      pairs.delete(pair);
      for (const socket of pair) socket.destroy();
    };
    connections++;
    pairs.add(pair);
    for (const socket of pair) socket.on('error', close).on('close', close);
    client.pipe(upstream).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${server.address().port}`,
    connections: () => connections,
    /** Like a NAT that forgets its table: open connections go quiet without closing, and new ones work. */
    forget() {
      for (const pair of pairs) for (const socket of pair) socket.unpipe().removeAllListeners('close').resume();
    },
    stop() {
      server.close();
      for (const pair of pairs) for (const socket of pair) socket.destroy();
    },
  };
}

/** A TCP relay to one loopback port. */
export function startRelay(port) {
  const server = createServer();
  return listen(server, port, (relay) => server.on('connection', relay));
}

/** An HTTP proxy that tunnels every CONNECT to one loopback port. */
export function startProxy(port) {
  const server = createHttpServer();
  return listen(server, port, (relay) =>
    server.on('connect', (_, client) => {
      client.write('HTTP/1.1 200 Connection established\r\n\r\n');
      relay(client);
    }),
  );
}
